"""The tables of `narrows watch`."""
