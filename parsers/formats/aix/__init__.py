"""The native tools of AIX."""
