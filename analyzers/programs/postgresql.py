"""PostgreSQL, and PgBouncer."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Cost, Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever, unless

_FIND = "Find the busiest statement, with `--login 'psql ...'` or pg_stat_statements."
_JIT = Cost(
    "statement-jit",
    "Stop compiling short statements",
    "Compiling statements with LLVM",
    (0.9, 1.0),
    "PostgreSQL compiles a statement anew each time that it runs, which only a long one repays.",
    "Long analytic statements may get slower.",
    ("Set `jit = off` for the role that runs them, or raise `jit_above_cost`.",),
)
_KNOBS: Knobs = {
    Lever.PARALLEL: [
        Knob(
            "PostgreSQL serves each connection with one CPU at most: use {value} connections or "
            "more. For one long query, raise max_parallel_workers_per_gather."
        )
    ],
    costs.CACHE_MISSES: [
        Knob("Set `shared_buffers = {mib}MB`, and restart PostgreSQL.", "shared_buffers")
    ],
    Lever.RELAX_COMMITS: [
        Knob(
            "Set `synchronous_commit = off`.",
            "synchronous_commit",
            when=unless("synchronous_commit", "off"),
        )
    ],
    Lever.SKIP_STANDBY: [
        Knob("For transactions that a failover may lose, set `synchronous_commit = local`.")
    ],
    Lever.SHORTEN_LOCK: [
        Knob(
            "Spread the updates over more rows, and commit as soon as a hot row is changed. "
            "`pg_blocking_pids()` in `pg_stat_activity` names the session that holds the lock."
        )
    ],
    Lever.KEEP_CLIENTS: [
        Knob(
            "Each new connection starts a process, so put PgBouncer in front if the client cannot "
            "keep them."
        )
    ],
    Lever.SEE_CODE: [Knob(_FIND)],
    Lever.SEE_WAITS: [
        Knob("Record again with `--login 'psql ...'`, which samples its wait events.")
    ],
    costs.SCANS: [
        Knob(
            "Run `EXPLAIN (ANALYZE, BUFFERS)` on the busiest statement. Where a Seq Scan removes "
            "most of its rows by a filter, `CREATE INDEX CONCURRENTLY` on that filter's columns. "
            "`seq_tup_read` in pg_stat_user_tables names the table."
        )
    ],
    costs.SPILLS: [
        Knob(
            "Set `work_mem = '{mib}MB'`, for the role or the session that runs these statements.",
            "work_mem",
        )
    ],
    costs.SORTING: [Knob("Index the columns of the ORDER BY, so that the rows come in order.")],
    costs.COLLATION: [Knob('Sort with `COLLATE "C"`, or keep the order in an index.')],
}
_SIGNS = (
    Sign(
        costs.SCANS,
        r"^(ExecSeqScan\w*|SeqNext|heap_getnextslot|heapgettup\w*|heapgetpage|heap_prepare_pagescan)$",
    ),
    Sign(
        costs.TOTALS,
        r"^(LookupTupleHashEntry|tuplehash_|TupleHashTable|hash_bytes_uint32|ExecAggTrans|int8inc|int[248]_(sum|avg)|numeric_(avg_)?accum|float8_accum)",
    ),
    Sign(costs.SPILLS, r"^(BufFile|LogicalTape|hashagg_spill|ExecHashJoinSaveTuple)"),
    Sign(costs.SORTING, r"^(tuplesort_|qsort_(ssup|tuple)|comparetup_)"),
    Sign(
        costs.PLANNING, r"^(base_yyparse|core_yylex|raw_parser|standard_planner|parse_analyze\w*)$"
    ),
    Sign(_JIT, r"^llvmjit\.so|^llvm_(compile|optimize|get_function)"),
    Sign(_JIT, r"^libLLVM", beside=r"^postgres$"),
    Sign(costs.SPINNING, r"^s_lock$|^perform_spin_delay"),
)
_PGBOUNCER: Knobs = {
    Lever.PARALLEL: [Knob("PgBouncer has one thread: run {value} with `so_reuseport = 1`.")],
    Lever.ONWARD: [
        Knob(
            "Raise PgBouncer's connection pool: `default_pool_size = {value}`.",
            "default_pool_size",
            20,
        ),
        Knob(
            "Raise PgBouncer's connection pool: `max_db_connections = {value}`.",
            "max_db_connections",
        ),
    ],
}

PROGRAMS = [
    Known(
        "postgresql",
        "PostgreSQL",
        "postgres|postmaster",
        _KNOBS,
        _SIGNS,
        locking=r"^LWLock(Acquire|Release)|^s_lock$",
        client="psql -U USER",
        page_bytes=8192,
    ),
    Known("pgbouncer", "PgBouncer", "pgbouncer", _PGBOUNCER),
]
