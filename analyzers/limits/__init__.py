"""One module for each family of limit. `examine(case)` adds its resources and suspects."""
