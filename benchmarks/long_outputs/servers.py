"""What servers say of themselves when they are asked again and again, and their logs."""

from .loops import DATE
from .writing import Tool, each

_REDIS_SECTIONS = {
    "Server": "redis_version:7.0.15 redis_mode:standalone multiplexing_api:epoll tcp_port:6379 "
    "run_id:ae4d7c971a948f0e server_time_usec:{unix}{r9999:06d} uptime_in_seconds:{t} hz:10",
    "Clients": "connected_clients:{r90} maxclients:10000 blocked_clients:0",
    "Memory": each("used_memory@:9{r9999999:07d} ", ["", "_rss", "_peak", "_overhead", "_dataset"])
    + each("used_memory@_human:9{r9:.2f}M ", ["", "_rss", "_peak"])
    + each("allocator_@:9{r9999999:07d} ", ["allocated", "active", "resident", "frag_bytes"])
    + "maxmemory:0 maxmemory_policy:noeviction mem_fragmentation_ratio:1.{r99:02d}",
    "Persistence": "loading:0 rdb_changes_since_last_save:{c9000} rdb_last_bgsave_status:ok "
    + each("aof_@:0 ", ["enabled", "rewrite_in_progress", "rewrite_scheduled", "rewrites"]),
    "Stats": "total_connections_received:{c9} total_commands_processed:{c90000} "
    "instantaneous_ops_per_sec:{r90000} rejected_connections:0 expired_keys:{c9} evicted_keys:0 "
    + each("total_net_@_bytes:{c9000000} instantaneous_@_kbps:{r9000:.2f} ", ["input", "output"])
    + each("keyspace_@:{c9000} ", ["hits", "misses"]),
    "CPU": each("used_cpu_@:{c1:.6f} used_cpu_@_main_thread:{c1:.6f} ", ["sys", "user"]),
    "Commandstats": each(
        "cmdstat_@:calls={c9000},usec={c90000},usec_per_call={r9:.2f},rejected_calls=0,"
        "failed_calls=0 ",
        ["get", "set", "del", "expire", "hgetall", "info"],
    ),
    "Keyspace": "db0:keys=9{r9999:04d},expires={r900},avg_ttl={r90000}",
}
_MYSQL_COUNTERS = [
    *(f"Com_{one}" for one in ("select", "insert", "update", "delete", "commit", "begin")),
    *(f"Handler_{one}" for one in ("commit", "read_key", "read_next", "read_rnd_next", "write")),
    *(f"Innodb_buffer_pool_{one}" for one in ("read_requests", "reads", "write_requests")),
    *(f"Innodb_data_{one}" for one in ("fsyncs", "read", "reads", "writes", "written")),
    *(f"Innodb_rows_{one}" for one in ("read", "inserted", "updated", "deleted")),
    *("Bytes_received", "Bytes_sent", "Created_tmp_disk_tables", "Questions", "Queries"),
]
_MYSQL_RULE = f"+{42 * '-'}+{14 * '-'}+\n"
_JAVA_FRAMES = each(
    "\tat @\n",
    [
        "com.shop.Orders.place(Orders.java:{r90})",
        "com.shop.web.Router.handle(Router.java:94)",
        *(f"org.apache.catalina.core.{one}Valve.invoke({one}Valve.java:143)" for one in "ABCDEF"),
        "java.util.concurrent.ThreadPoolExecutor.runWorker(java.base@17/ThreadPoolExecutor.java:9)",
        "java.lang.Thread.run(java.base@17/Thread.java:840)",
    ],
)
_JAVA_THREAD = (
    '\n"http-exec-@" #@ daemon prio=5 os_prio=0 cpu={c90:.2f}ms elapsed={t}.88s '
    "tid=0x00007f1fc000@280 nid=0x57@ %s  [0x00007f2034@000]\n   java.lang.Thread.State: %s\n"
)
SERVERS = {
    "Redis INFO": Tool(
        DATE
        + "\r\n".join(
            f"# {name}\r\n" + each("@\r\n", lines.split())
            for name, lines in _REDIS_SECTIONS.items()
        )
    ),
    "MySQL status": Tool(
        f"{_MYSQL_RULE}| {'Variable_name':40} | Value        |\n{_MYSQL_RULE}"
        + each("| @ | {c90000:-12d} |\n", (f"{one:40}" for one in _MYSQL_COUNTERS))
        + each("| @ | 0            |\n", (f"{f'Com_show_{one}':40}" for one in "abcdefghijklmn"))
        + f"| {'Innodb_buffer_pool_pages_total':40} | 8192         |\n"
        + f"| {'Threads_running':40} | {{r30:-12d}} |\n| {'Uptime':40} | {{t:-12d}} |\n"
        + f"{_MYSQL_RULE}\n"
    ),
    "pg_stat_activity": Tool(
        DATE + "  pid  | state  | wait_event_type | wait_event    |            query\n"
        "-------+--------+-----------------+---------------+------------------------------\n"
        + each(
            " 21@0 | active | Lock            | transactionid | UPDATE pgbench_branches SET "
            "bbalance = bbalance + {r5000} WHERE bid = {r9};\n"
            " 21@1 | active |                 |               | SELECT abalance FROM "
            "pgbench_accounts WHERE aid = {r900000};\n"
            " 21@2 | idle   | Client          | ClientRead    | END;\n",
            range(10, 20),
        )
        + "(30 rows)\n\n",
        delimiter="|",
    ),
    "InnoDB status": Tool(
        "=====================================\n{day:s} {clock:s} 0x7f1 INNODB MONITOR OUTPUT\n"
        "=====================================\nPer second averages calculated from the last 15 "
        "seconds\n----------\nSEMAPHORES\n----------\nOS WAIT ARRAY INFO: reservation count {c90}\n"
        "------------\nTRANSACTIONS\n------------\nTrx id counter {c9000}\n"
        + each(
            "---TRANSACTION {c9000}, ACTIVE {r3} sec starting index read\n"
            "mysql tables in use 1, locked 1\n"
            "LOCK WAIT 2 lock struct(s), heap size 1128, {r9} row lock(s)\n"
            "MySQL thread id @, OS thread handle 1403784562992@, query id {c9000} lab app "
            "Updating\nupdate stock set count = count - {r9} where id = {r9000}\n"
            "------- TRX HAS BEEN WAITING {r3} SEC FOR THIS LOCK TO BE GRANTED:\n"
            "RECORD LOCKS space id 5 page no {r900} n bits 320 index PRIMARY of table `shop`."
            "`stock` trx id {c9000} lock_mode X locks rec but not gap waiting\n"
            "------------------\n",
            range(10, 22),
        )
        + "--------\nFILE I/O\n--------\n{r90:.2f} reads/s, 16384 avg bytes/read, {r900:.2f} "
        "writes/s, {r900:.2f} fsyncs/s\nBuffer pool size   8192\n"
        "{r90:.2f} reads/s, {r9:.2f} creates/s, {r900:.2f} writes/s\n"
        "Buffer pool hit rate 99{r9} / 1000, young-making rate 0 / 1000 not 0 / 1000\n"
    ),
    "JVM thread dumps": Tool(
        DATE
        + "Full thread dump OpenJDK 64-Bit Server VM (17.0.15+6 mixed mode, sharing):\n"
        + each(_JAVA_THREAD % ("runnable", "RUNNABLE"), [100])
        + "\tat com.shop.Stock.take(Stock.java:{r90})\n"
        "\t- locked <0x000000069dc08560> (a com.shop.Stock)\n"
        + _JAVA_FRAMES
        + "".join(
            each(_JAVA_THREAD % ("waiting for monitor entry", "BLOCKED (on object monitor)"), [n])
            + "\tat com.shop.Stock.take(Stock.java:70)\n"
            "\t- waiting to lock <0x000000069dc08560> (a com.shop.Stock)\n" + _JAVA_FRAMES
            for n in range(101, 140)
        )
        + "\n"
    ),
    "goroutine dump": Tool(
        each(
            "goroutine {t}@ [sync.Mutex.Lock, {r9} minutes]:\n"
            "sync.runtime_SemacquireMutex(0xc000{r999999:06d}?, 0x0?, 0x1?)\n"
            "\t/usr/local/go/src/runtime/sema.go:77 +0x25\n"
            "sync.(*Mutex).Lock(...)\n\t/usr/local/go/src/sync/mutex.go:90\n"
            "main.(*Stock).take(0xc00001c030, {{0xc000{r999999:06d}, 0x{r90}}})\n"
            "\t/src/shop/stock.go:41 +0x8c\n"
            "net/http.(*conn).serve(0xc000{r999999:06d}, {{0x7a4b18, 0xc00009e{r999:03d}}})\n"
            "\t/usr/local/go/src/net/http/server.go:2009 +0x5f4\n"
            "created by net/http.(*Server).Serve in goroutine 1\n"
            "\t/usr/local/go/src/net/http/server.go:3086 +0x5cb\n\n",
            10,
        )
    ),
    "nginx error log": Tool(
        "{day:s} {clock:s} [alert] 90{r9}#0: 768 worker_connections are not enough\n"
        + 4
        * (
            "{day:s} {clock:s} [error] 90{r9}#0: *{c900} upstream prematurely closed connection, "
            'client: 10.0.{r9}.{r250}, request: "GET /item/{r90000} HTTP/1.1"\n'
        )
    ),
    "dmesg": Tool(
        "[{t:5d}.{r99999:06d}] nf_conntrack: table full, dropping packet\n"
        "[{t:5d}.2{r99999:05d}] [UFW BLOCK] IN=eth0 OUT= SRC=10.0.{r9}.{r250} DST=10.0.0.1 LEN=40 "
        "TTL={r250} ID={r60000} PROTO=TCP SPT={r60000} DPT={r9000} WINDOW=1024 SYN\n"
    ),
}
