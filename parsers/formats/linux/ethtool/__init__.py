"""ethtool, one module for each of its queries."""
