"""Run the real recorder over a made-up host, on a clock that moves only when it sleeps."""

from types import SimpleNamespace
from unittest import mock

from narrows.collectors import recording
from narrows.collectors.options import Options
from narrows.collectors.sources.qdiscs import Qdiscs
from narrows.collectors.sources.rings import QueueCounters
from narrows.collectors.sources.sockets import TcpSockets, UdpSockets
from narrows.model.capture.private_file import create_private
from narrows.model.capture.reader import CaptureReader
from narrows.model.capture.writer import CaptureWriter

STARTED = 1_750_000_000.0
NOTE = "Recorded from a made-up /proc and /sys; no figure in it was measured."
# These ask the kernel itself, and so would describe the machine that runs the test.
_LIVE_SOURCES = (Qdiscs, QueueCounters, TcpSockets, UdpSockets)


class Script:
    """Stands in for the recorder's sleep. `events` run just before the sample at their second."""

    requested, signals = False, ()

    def __init__(self, host, events):
        self.host, self.events = host, dict(events)
        self.now = self.wall_step = 0.0
        self.sampler = None

    def sleep(self, seconds):
        self.sampler.wait(30)
        self.pass_time(seconds + 1e-9)
        for second in [second for second in self.events if second <= self.now]:
            self.events.pop(second)(self)
            self.host.publish()

    def pass_time(self, seconds):
        self.now += seconds
        self.host.advance(seconds)


def record_made_up(path, host, seconds, events=(), script=None, **options):
    script = script or Script(host, events)
    wall = SimpleNamespace(time=lambda: STARTED + script.now + script.wall_step, process_time=float)
    with (
        mock.patch.object(recording.Journal, "now", lambda _: script.now),
        mock.patch.object(recording, "time", wall),
        mock.patch.object(recording, "note_restrictions"),
        mock.patch.object(recording, "_SECONDS_FOR_SLOW_SOURCES", 30),
        CaptureWriter(create_private(path, force=True), "simulated", NOTE) as writer,
    ):
        run = recording.Recording(
            Options(path, duration=seconds, **options), host, writer, [], script
        )
        script.sampler = run._sampler
        for source in script.sampler.sources:
            if isinstance(source, _LIVE_SOURCES):
                source.sample = lambda tick: None
        run.run()
    host.close()
    return path


def records_of(path):
    return list(CaptureReader(str(path)).read(path))


def write_records(path, records, provenance="simulated", note=None):
    with CaptureWriter(create_private(path, force=True), provenance, note) as writer:
        for record in records:
            writer.append(record)
            if record.stream == "collector":
                writer.flush()
    return path
