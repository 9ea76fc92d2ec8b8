"""What runtimes and databases count of themselves. A program is a key of Inventory.software."""

from narrows.model.metrics.metric import Abnormal, Concern

_PROGRAM = "key of Inventory.software"

COUNTS = [
    ("runtime.stopped", "share", _PROGRAM, "time with all of the application's threads stopped"),
    ("runtime.compiler_cpu", "CPUs", _PROGRAM, "CPU time of the just-in-time compiler's threads"),
    ("runtime.contentions", "1/s", _PROGRAM, "attempts to take a monitor that was held"),
    ("gc.stopped", "share", "program/young, full or other", "time in the collector's pauses"),
    ("gc.collections", "1/s", "program/young, full or other", "the collector's pauses"),
    ("gc.cause", "share", "program/cause", "time in pauses, by the runtime's word for their cause"),
    ("gc.cpu", "CPUs", _PROGRAM, "CPU time of the collector"),
    ("gc.stalled", "threads", _PROGRAM, "threads that waited for the collector to free memory"),
    ("db.statements", "1/s", _PROGRAM, "statements or commands run"),
    ("db.commits", "1/s", _PROGRAM, "transactions committed"),
    ("db.flushes", "1/s", _PROGRAM, "flushes of its files to the disk"),
    ("db.touched_bytes", "B/s", _PROGRAM, "pages that statements asked the cache for"),
    (
        "db.missed_bytes",
        "B/s",
        _PROGRAM,
        "pages that were read from files, since its cache lacked them",
    ),
    ("db.scanned_rows", "1/s", _PROGRAM, "rows read by scans of whole tables"),
    ("db.indexed_rows", "1/s", _PROGRAM, "rows read through an index"),
    ("db.temp_files", "1/s", _PROGRAM, "temporary files made, for sorts and joins that spill"),
    ("db.temp_bytes", "B/s", _PROGRAM, "bytes written to temporary files"),
    ("db.row_waits", "1/s", _PROGRAM, "waits for a row that another transaction holds"),
    ("db.evictions", "1/s", _PROGRAM, "keys dropped for lack of memory"),
    ("db.main_thread", "CPUs", _PROGRAM, "CPU time of the one thread that runs commands"),
    ("db.command_calls", "1/s", "program/command", "calls of one command"),
    ("db.command_time", "CPUs", "program/command", "time spent running one command"),
]

LEVELS = [
    ("gc.heap_kept", "B", _PROGRAM, "heap that collections have left in use"),
    ("gc.heap_room", "B", _PROGRAM, "the most that the heap can keep"),
    ("gc.heap_full", "share", _PROGRAM, "share of the heap that collections left in use"),
    ("gc.cpu_so_far", "share", _PROGRAM, "the collector's part of its CPUs since it started"),
    ("gc.longest_pause", "s", _PROGRAM, "the longest pause that was seen"),
    (
        "runtime.threads",
        "threads",
        "program/gil, lock, pool, running or waiting",
        "threads in a state",
    ),
    (
        "db.sessions",
        "sessions",
        "program/running, lock, latch, io, commit, standby, idle or idle-in-transaction",
        "sessions in a state",
    ),
    ("db.waits", "sessions", "program/event", "sessions in one of the database's own wait events"),
    ("db.cache_bytes", "B", _PROGRAM, "size of its cache of pages"),
    ("db.data_bytes", "B", _PROGRAM, "size of the tables and indexes that are in use"),
]

_COLLECTING = Concern(
    "much-collecting",
    "The program allocates fast for the room that its heap has. Allocate less, or raise GOGC and "
    "GOMEMLIMIT.",
    kind="gc",
)
ABNORMAL = [
    Abnormal("gc.cpu_so_far", 0.1, _COLLECTING, "Go's collector has used {n} of the program's CPUs")
]
