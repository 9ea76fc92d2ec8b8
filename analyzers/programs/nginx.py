"""nginx."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever, given, unless

_KNOBS: Knobs = {
    Lever.PARALLEL: [
        Knob(
            "Set `worker_processes {value};` in nginx.conf, or `auto`, and reload.",
            "worker_processes",
        )
    ],
    Lever.PLACES: [
        Knob(
            "Set `worker_connections {each};` or more: a proxied request takes two.",
            "worker_connections",
            when=given("worker_connections"),
        )
    ],
    Lever.ONWARD: [
        Knob(
            "Raise `max_conns` of the upstream server to {value}.",
            "max_conns",
            when=given("max_conns"),
        )
    ],
    Lever.CALL_RATE: [
        Knob(
            "Raise the `rate` of `limit_req_zone` to `{value}r/s`. If its key is the client's "
            "address, a load from one host meets a limit that real users would not: exempt it."
        )
    ],
    Lever.BACKLOG: [Knob("Set `listen ... backlog={value};` in nginx.conf.")],
    Lever.OPEN_FILES: [Knob("Set `worker_rlimit_nofile {value};` in nginx.conf, and reload.")],
    Lever.KEEP_CLIENTS: [Knob("In nginx, `keepalive_timeout` must be above 0.")],
    Lever.KEEP_CALLEES: [
        Knob(
            "Put `keepalive {value};` in the upstream block, with `proxy_http_version 1.1;` and "
            '`proxy_set_header Connection "";`, or with `fastcgi_keep_conn on;`.',
            when=lambda settings: "keepalive" not in settings,
        ),
        Knob(
            "The upstream's `keepalive` works only with `proxy_http_version 1.1;` and "
            '`proxy_set_header Connection "";`.',
            when=unless("proxy_http_version", "1.1"),
        ),
        Knob("Raise the upstream's `keepalive` to {value}.", "keepalive"),
    ],
    costs.COMPRESSION: [
        Knob(
            "Set `gzip_comp_level 1;`, and serve unchanging files with `gzip_static on;`.",
            "gzip_comp_level",
            when=unless("gzip_comp_level", "1"),
        ),
        Knob("Compress unchanging files ahead of time, and serve them with `gzip_static on;`."),
    ],
    costs.LOGGING: [Knob("Add `buffer=64k` to `access_log`, or turn it off.")],
}
_SIGNS = [
    Sign(costs.LOGGING, r"^ngx_(http_log_|log_error)"),
    Sign(costs.SPINNING, r"^ngx_spinlock"),
]

PROGRAMS = [Known("nginx", "nginx", "nginx|openresty", _KNOBS, _SIGNS)]
