"""Turn a capture, or another tool's output, into a Run."""
