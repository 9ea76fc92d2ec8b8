"""Load tools: what each says that it delivered, and what it was asked to offer."""
