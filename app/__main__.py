import sys

from narrows.cli import program

sys.exit(program())
