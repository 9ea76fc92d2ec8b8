"""What is read at every sample: a module for each source."""
