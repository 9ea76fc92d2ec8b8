"""nmon recordings, from Linux and from AIX."""
