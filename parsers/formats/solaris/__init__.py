"""The native tools of Solaris and illumos."""
