"""Binary interfaces of the kernel: the ethtool ioctl and netlink."""
