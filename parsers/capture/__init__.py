"""Turn a capture into a Run."""

from narrows.model.capture.reader import is_capture
from narrows.parsers.capture.follower import Follower
from narrows.parsers.capture.hosts import read_capture

__all__ = ["Follower", "is_capture", "read_capture"]
