"""The output of ordinary Linux commands, and files of /proc and /sys."""
