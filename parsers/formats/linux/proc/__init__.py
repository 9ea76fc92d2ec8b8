"""Files of /proc and /sys, as `cat` or `grep .` prints them."""
