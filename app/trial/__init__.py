"""Prove a fix on this host: apply it, measure it, and always put the settings back."""
