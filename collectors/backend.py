"""How a counter back end, which runs as a child process, plugs into the recorder."""

from __future__ import annotations

from typing import Protocol


class Sink(Protocol):
    def write(self, stream: str, data: bytes) -> None:
        """Append a raw record to the capture, stamped with the run's clock."""

    def not_measured(self, what: str, why: str, how: str) -> None:
        """Note something that this run lacks, and the cure."""


class Backend(Protocol):
    def start(self, sink: Sink) -> None:
        """Launch, without waiting for output."""

    def poll(self, sink: Sink) -> None:
        """Store what has arrived. Called once a sample, and never blocks."""

    def stop(self, sink: Sink) -> None:
        """End the child so that it cleans up, and store the rest."""

    def pids(self) -> list[int]:
        """The children, whose CPU time counts as the collector's own."""
