"""Tools that describe the machine: PCI, memory, CPUs and nodes."""
