"""One module for each format. Each defines FORMAT, and is found by that."""
