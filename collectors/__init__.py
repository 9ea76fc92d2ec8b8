"""Read a live host into a capture. Standard library only, Python 3.9."""
