"""narrows doctor. It lives with the collector, so that the one-file bundle has it too."""

from narrows.collectors.doctor import add_arguments, run

__all__ = ["add_arguments", "run"]
