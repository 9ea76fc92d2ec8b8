"""MySQL and MariaDB."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever, Settings, unless

_FLUSH = "innodb_flush_log_at_trx_commit"


def _syncs_binlog(settings: Settings) -> bool:
    return settings.get("sync_binlog") == "1" and settings.get("log_bin", "").lower() != "off"


_KNOBS: Knobs = {
    Lever.PARALLEL: [
        Knob("It serves each connection with one CPU at most: use {value} connections or more.")
    ],
    Lever.PLACES: [
        Knob(
            "Set `innodb_thread_concurrency = 0`, which lifts the cap.",
            "innodb_thread_concurrency",
            when=unless("innodb_thread_concurrency", "", "0"),
        )
    ],
    costs.CACHE_MISSES: [
        Knob("Set `innodb_buffer_pool_size = {mib}M`.", "innodb_buffer_pool_size")
    ],
    Lever.RELAX_COMMITS: [
        Knob(
            f"Set `{_FLUSH} = 2` and `sync_binlog = 0`.",
            _FLUSH,
            when=lambda settings: _syncs_binlog(settings) and settings.get(_FLUSH) == "1",
        ),
        Knob("Set `sync_binlog = 0`.", "sync_binlog", when=_syncs_binlog),
        Knob(f"Set `{_FLUSH} = 2`.", _FLUSH, when=unless(_FLUSH, "0", "2")),
    ],
    Lever.SKIP_STANDBY: [
        Knob(
            "If a failover may lose commits, turn `rpl_semi_sync_master_enabled` off. MySQL 8.0.26 "
            "and later call it `rpl_semi_sync_source_enabled`."
        )
    ],
    Lever.SHORTEN_LOCK: [
        Knob(
            "Commit as soon as the rows are changed, and spread the updates over more rows. "
            "`SHOW ENGINE INNODB STATUS` names the rows and the latches that are waited for."
        )
    ],
    Lever.BACKLOG: [Knob("Set `back_log = {value}`.")],
    Lever.SEE_CODE: [
        Knob(
            "`--login 'mysql ...'` or the slow query log names the busiest statement, and "
            "`EXPLAIN` shows how many rows it reads."
        )
    ],
    Lever.SEE_WAITS: [Knob("Record again with `--login 'mysql ...'`, which samples its sessions.")],
    costs.SCANS: [
        Knob(
            "Run `EXPLAIN` on the busiest statement. Where its type is ALL, `ALTER TABLE ... ADD "
            "INDEX` on the columns of its WHERE. `log_queries_not_using_indexes` lists such "
            "statements."
        )
    ],
    costs.SPILLS: [
        Knob(
            "Set `tmp_table_size` and `max_heap_table_size` to {mib}M, or for a sort, "
            "`sort_buffer_size`. An index in the order that is wanted avoids both.",
            "tmp_table_size",
        )
    ],
    costs.SORTING: [
        Knob("Index the columns of the ORDER BY, so that `EXPLAIN` shows no filesort.")
    ],
}
_SIGNS = (
    Sign(costs.SCANS, r"^rr_sequential|TableScanIterator::(Do)?Read|::(ha_)?rnd_next"),
    Sign(
        costs.SPILLS,
        r"^merge_(buffers|many_buff)|create_(internal_tmp_table|ondisk)_from_heap|^_?ma(ria)?_(write|search|ck_|update)",
    ),
    Sign(
        costs.TOTALS,
        r"^end_(unique_)?update|^Item_sum\w*::(add|update_field)|^hp_(search|rec_hashnr)",
    ),
    Sign(costs.SORTING, r"^filesort|^my_qsort|Filesort_buffer::"),
    Sign(costs.PLANNING, r"^(MYSQLparse|parse_sql|my_sql_parser_parse)"),
    Sign(costs.SPINNING, r"^ut_delay"),
)

PROGRAMS = [
    Known(
        "mysql",
        "MySQL/MariaDB",
        "mysqld|mariadbd",
        _KNOBS,
        _SIGNS,
        client="mysql -u USER",
        page_bytes=16384,
    )
]
