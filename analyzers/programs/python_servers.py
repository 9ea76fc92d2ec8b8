"""Gunicorn, Uvicorn, uWSGI and their kin."""

from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever, given


def _processes(option: str, setting: str) -> list[Knob]:
    return [
        Knob(
            f"The GIL lets a process use one CPU, so run more worker processes: `{option}`.",
            setting,
        )
    ]


_UNBLOCK = Knob(
    "A blocking call to {callee} in an `async def` handler stops the event loop. Use an async "
    "client, await the call through `asyncio.to_thread`, or declare the handler with plain `def`."
)
_THREAD_LIMITER = Knob(
    "Handlers declared with plain `def` share AnyIO's threads. Set "
    "`anyio.to_thread.current_default_thread_limiter().total_tokens = {value}`.",
    usual=40,
)
_GUNICORN: Knobs = {
    Lever.PARALLEL: _processes("--workers {value}", "--workers"),
    Lever.PLACES: [
        Knob(
            "Give each of Gunicorn's workers more threads: `--threads {each}`.",
            "--threads",
            when=given("--worker-class", "sync", "gthread"),
        ),
        Knob(
            "Raise Gunicorn's `--worker-connections` to {each}.",
            "--worker-connections",
            when=given("--worker-connections"),
        ),
        Knob(
            "Start Gunicorn with `--workers {value}`, or give each more `--threads`.", "--workers"
        ),
    ],
    Lever.UNBLOCK: [
        _UNBLOCK._replace(when=given("--worker-class", "asyncio")),
        Knob(
            "The client for {callee} blocks the event loop. Use an async one or patch it, as "
            "psycogreen does."
        ),
    ],
    Lever.KEEP_WORKERS: [Knob("Raise or remove Gunicorn's `--max-requests`, or add `--preload`.")],
    Lever.BACKLOG: [Knob("Start Gunicorn with `--backlog {value}`.")],
    Lever.KEEP_CLIENTS: [
        Knob(
            "Sync workers close every connection. With `--threads 2` or more, they keep it.",
            when=given("--worker-class", "sync"),
        )
    ],
}
_ASGI: Knobs = {
    Lever.PARALLEL: _processes("--workers {value}", "--workers"),
    Lever.PLACES: [_THREAD_LIMITER],
    Lever.UNBLOCK: [_UNBLOCK],
    Lever.BACKLOG: [Knob("Start it with `--backlog {value}`.")],
}
_UWSGI: Knobs = {
    Lever.PARALLEL: _processes("processes = {value}", "processes"),
    Lever.PLACES: [
        Knob(
            "Give each of uWSGI's processes more threads: `threads = {each}`.",
            "threads",
            when=given("threads"),
        ),
        Knob("Set `processes = {value}` for uWSGI, or give each more `threads`.", "processes"),
    ],
    Lever.KEEP_WORKERS: [Knob("Raise or remove uWSGI's `max-requests`, or turn `lazy-apps` off.")],
    Lever.BACKLOG: [Knob("Set `listen = {value}` for uWSGI.")],
}
_CELERY = [Knob("Start Celery with `--concurrency {value}`.", "--concurrency")]

PROGRAMS = [
    Known(
        "gunicorn",
        "Gunicorn",
        "gunicorn.*",
        _GUNICORN,
        event_loop=given("--worker-class", "asyncio", "gevent", "eventlet", "tornado"),
    ),
    Known("uvicorn", "Uvicorn", "uvicorn", _ASGI, event_loop=lambda _: True),
    Known("hypercorn", "Hypercorn", "hypercorn", _ASGI, event_loop=lambda _: True),
    Known("uwsgi", "uWSGI", "uwsgi.*", _UWSGI),
    Known(
        "waitress-serve",
        "Waitress",
        "waitress-serve",
        {Lever.PLACES: [Knob("Start Waitress with `--threads={value}`.", "--threads", 4)]},
    ),
    Known("celery", "Celery", "celery", {Lever.PARALLEL: _CELERY, Lever.PLACES: _CELERY}),
]
