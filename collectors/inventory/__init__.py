"""What the host is made of and how it is set, as JSON with the field names of model.inventory."""
