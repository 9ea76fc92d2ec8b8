"""Record further hosts over the system's own ssh, into the same capture."""
