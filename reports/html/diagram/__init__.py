"""The machine's data path: `topology` finds its parts, and `layout` places them."""
