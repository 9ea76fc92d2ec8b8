"""Charts as plain geometry. templates/parts/figures.html turns them into SVG."""
