"""iproute2 and net-tools."""
