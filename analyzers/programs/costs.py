"""Work that a program need not do."""

from dataclasses import dataclass
from typing import NamedTuple

CODE_CHANGE = "It is a change to the application."


@dataclass(frozen=True, eq=False)
class Cost:
    name: str
    title: str  # of its fix
    what: str  # as the subject of a sentence
    saves: tuple[float, float]  # the fix's share of it
    why: str
    risk: str
    steps: tuple[str, ...]  # for a program that has no words of its own
    # Of the time. Less is within a run's noise once halved, or is what any such program spends.
    notable: float = 0.1
    lasts: str = "Put it in the application or its configuration."


class Sign(NamedTuple):
    cost: Cost
    pattern: str  # sought in every symbol and module of a stack
    # Where given, only the innermost frame counts, and only in a program that also runs this.
    beside: str = ""


SPAWNING = Cost(
    "spawning",
    "Start one process, and not one for each request or item",
    "Starting processes",
    (0.6, 1.0),
    "Each new process is loaded, linked and set up before it does any of the work.",
    CODE_CHANGE,
    (
        "Do the work through a library, or in long-lived workers. For CGI use FastCGI, and for a "
        "database keep its connections open. In a script, use the shell's built-ins, or one awk.",
    ),
    notable=0.4,
)
SCANS = Cost(
    "scans",
    "Add an index for the statement that scans a table",
    "Scanning tables",
    (0.8, 1.0),
    "Without an index, a statement reads every row of a table to find the few that it wants.",
    "An index takes space and slows writes. A statement that needs most of the rows gains nothing.",
    ("Find the busiest statement, read its plan, and index the columns that it filters on.",),
    notable=0.25,
    lasts="Add the index to the schema's migrations.",
)
REREADING = Cost(
    "rereading",
    "Stop reading through the same files for each request",
    "Reading the same files again",
    (0.8, 1.0),
    "A lookup that has no index reads all of the data to find the little that it wants.",
    CODE_CHANGE,
    (
        "If they hold an embedded database such as SQLite, a query scans a table: read its plan, "
        "and add an index. Otherwise load them once and keep the result. `lsof -p PID` names them.",
    ),
    notable=0.25,
)
SPILLS = Cost(
    "spills",
    "Give sorts and joins enough memory",
    "Sorting or hashing through temporary files",
    (0.5, 1.0),
    "What does not fit in a statement's memory is written to files, read back and merged.",
    "Each sort or hash of each session can take that much memory.",
    ("Raise the memory that one sort may use.",),
)
TOTALS = Cost(
    "totals",
    "Keep the totals, in place of adding up the rows each time",
    "Grouping and adding up rows",
    (0.5, 1.0),
    "A statement that groups a whole table needs every row, so no index shortens it.",
    "Totals that are kept can be stale.",
    ("Keep the result in a summary table, a materialised view or a cache.",),
)
CACHE_MISSES = Cost(
    "cache",
    "Give the database a larger cache",
    "Reading pages that its cache lacks",
    (0.7, 1.0),
    "A page that the database's own cache cannot keep is read from its file again at each use.",
    "The memory is taken from the rest of the host, and the new cache fills only slowly.",
    ("Raise the size of its cache until the tables in use fit.",),
    notable=0.25,
)
COLLATION = Cost(
    "collation",
    "Compare text by its bytes",
    "Comparing text by the locale's rules",
    (0.7, 1.0),
    "A locale's order takes several passes over each pair of strings. Bytes take one.",
    "The order changes: capitals come before small letters, and accented letters last.",
    ("Run it with `LC_ALL=C`.",),
)
SORTING = Cost(
    "sorting",
    "Sort less, or only once",
    "Sorting",
    (0.5, 1.0),
    "Data that is sorted for each request could be kept in order, or only its first rows picked.",
    CODE_CHANGE,
    ("Keep the data in order, or select the few items that are wanted with a heap.",),
    notable=0.25,
)
PATTERNS = Cost(
    "patterns",
    "Compile each regular expression once",
    "Compiling regular expressions",
    (0.9, 1.0),
    "Compiling a pattern costs far more than matching it, and gives the same result each time.",
    CODE_CHANGE,
    ("Compile the pattern once, at start-up, and reuse it for every call.",),
)
REFLECTION = Cost(
    "reflection",
    "Create each mapper once, and share it",
    "Inspecting classes by reflection",
    (0.9, 1.0),
    "A mapper learns a class's layout at its first use and keeps it, so a new one starts again.",
    "Whatever is shared must be safe for several threads.",
    ("Create the mapper or serializer once, at start-up, and reuse it for every call.",),
)
SERIALISING = Cost(
    "serialising",
    "Serialise less, or more cheaply",
    "Encoding and decoding JSON or XML",
    (0.3, 0.8),
    "Data that does not change is encoded or parsed again for every request.",
    CODE_CHANGE,
    ("Cache the encoded result, send fewer fields, or use a faster library.",),
    notable=0.2,
)
LOGGING = Cost(
    "logging",
    "Log less",
    "Logging",
    (0.6, 1.0),
    "Each line is formatted and written while the request waits, often under a lock.",
    "There is less to read when something goes wrong.",
    ("Raise the log's level, or sample its lines, and write them through a buffer.",),
)
EXCEPTIONS = Cost(
    "exceptions",
    "Throw fewer exceptions",
    "Throwing exceptions",
    (0.8, 1.0),
    "Each exception walks the stack, which costs as much as thousands of ordinary returns.",
    CODE_CHANGE,
    ("Find what is thrown on the usual path, and return a value there.",),
)
PLANNING = Cost(
    "planning",
    "Prepare the statements",
    "Parsing and planning statements",
    (0.5, 0.9),
    "A statement that is sent as text is parsed and planned again each time.",
    "A pooler must support prepared statements, and one plan then serves all values.",
    ("Have the client prepare each statement once, and run it with parameters.",),
    notable=0.2,
)
COMMANDS = Cost(
    "commands",
    "Replace the costly command",
    "Commands that walk a whole collection",
    (0.8, 1.0),
    "The time of such a command grows with the data, and every other client waits meanwhile.",
    CODE_CHANGE,
    ("Ask for a part of the collection at a time, or keep what is asked for under its own key.",),
    notable=0.25,
)
COMPILING = Cost(
    "compiling",
    "Measure after the code has been compiled",
    "Compiling the program's own code",
    (0.7, 1.0),
    "Until a runtime has compiled the hot code, it pays for the compiler and runs slowly too.",
    "None.",
    ("Warm the program up under the same load for a minute, and record again.",),
    notable=0.25,
)
COLLECTION = Cost(
    "collection",
    "Give the garbage collector more room",
    "Garbage collection",
    (0.5, 0.9),
    "A collection starts whenever the heap's free room is used up, so twice the free room means "
    "half as many collections.",
    "The process takes more memory, so its container's limit must allow for that. If the live data "
    "keeps growing, it is a leak, and more room only delays the trouble.",
    ("Give the runtime a larger heap, or allocate less for each request.",),
    notable=0.15,
)
COMPRESSION = Cost(
    "compression",
    "Compress less, or only once",
    "Compression",
    (0.1, 0.7),
    "Each level of compression costs more time for less gain, and content that does not change is "
    "compressed again for every request.",
    "More bytes cross the network or reach the disk.",
    (
        "Lower the level, or change to zstd or LZ4.",
        "Compress unchanging content ahead of time, which saves all of it. Do not compress what is "
        "small or compressed already.",
    ),
)
PASSWORDS = Cost(
    "passwords",
    "Check each password once, and not for every request",
    "Hashing passwords",
    (0.8, 1.0),
    "A password hash such as bcrypt is made to be slow.",
    "A lower cost factor also makes stolen hashes easier to crack.",
    (
        "Cache the result of a login, or issue a session or a token, and keep connections open. "
        "Lower the hash's cost factor only if the security owner agrees.",
    ),
)
HANDSHAKES = Cost(
    "handshakes",
    "Make fewer and cheaper TLS handshakes",
    "The arithmetic of TLS handshakes",
    (0.3, 0.9),
    "A full handshake costs as much as encrypting about a megabyte.",
    "A stolen key for session tickets opens the sessions that used it, so rotate it.",
    (
        "Keep connections open, and let clients resume their sessions.",
        "Use an ECDSA P-256 certificate, which signs far faster than an RSA one.",
    ),
)
ENCRYPTION = Cost(
    "encryption",
    "Use the cipher that the CPU accelerates",
    "Cryptography",
    (0.0, 0.5),
    "AES-GCM is fastest where the CPU has AES instructions, and ChaCha20 elsewhere.",
    "Old clients may lack the cipher.",
    (
        "Compare the cipher in use with `openssl speed -evp aes-128-gcm`.",
        "For files, let the kernel or the card encrypt them (kTLS).",
    ),
)
ALLOCATION = Cost(
    "allocation",
    "Allocate less often",
    "Allocating and freeing memory",
    (0.1, 0.7),
    "Memory that is taken and given back for each request is work that serves no request.",
    "Pools and other allocators hold more memory.",
    ("Reuse buffers and objects. For C, C++ or Rust, try jemalloc or mimalloc by LD_PRELOAD.",),
)
SPINNING = Cost(
    "spinning",
    "Stop threads from spinning",
    "Spinning",
    (0.0, 1.0),
    "A thread that spins looks busy, but is waiting for another, and may keep that one off the "
    "CPU.",
    "A thread that sleeps in place of spinning takes longer to wake.",
    (
        "Run no more threads than there are CPUs, and shorten the spin where the program has a "
        "setting for it. Then split what the lock guards.",
    ),
)
SMALL_IO = Cost(
    "small-io",
    "Read and write through a buffer",
    "Small reads and writes",
    (0.8, 1.0),
    "A system call costs about the same for a few bytes as for some thousands.",
    "What is still in the buffer is lost if the program crashes.",
    (
        "Wrap the file in a buffer of 64 KiB or so, such as BufWriter, bufio or "
        "BufferedOutputStream, and flush it once in place of after each small write. For a tool, "
        "raise its block size.",
    ),
    notable=0.25,
)
COPYING = Cost(
    "copying",
    "Copy less inside the program",
    "Copying memory",
    (0.1, 0.7),
    "Data that is copied from buffer to buffer passes through the CPU each time.",
    CODE_CHANGE,
    (
        "Find the callers in the flame graph. Pass references or slices, size buffers once, and "
        "gather with writev in place of joining.",
    ),
)
# A stack that shows several belongs to the first, so a compressor's copying counts as compression.
COMMON = [value for value in list(vars().values()) if isinstance(value, Cost)]
