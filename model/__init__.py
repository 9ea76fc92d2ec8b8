"""The data that every other part shares. Kept empty: the collector imports it without pandas."""
