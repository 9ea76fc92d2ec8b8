"""The report's markup, styles and script."""
