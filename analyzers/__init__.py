"""Turn a Run into a Diagnosis. Pure functions, no input or output."""
