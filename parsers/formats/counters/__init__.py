"""Hardware counter, profile and lock tools."""
