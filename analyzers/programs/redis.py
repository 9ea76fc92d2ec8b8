"""Redis and Valkey."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever

_KNOBS: Knobs = {
    Lever.PARALLEL: [
        Knob(
            "Commands run on one thread. Pipeline them, set `io-threads {value}` to move the "
            "network's work off it, or shard the keys over {value} servers."
        )
    ],
    Lever.RELAX_COMMITS: [Knob("Set `appendfsync everysec`.")],
    Lever.BACKLOG: [Knob("Set `tcp-backlog {value}`.")],
    Lever.END_LONG_TASKS: [
        Knob("`SLOWLOG GET` names the command. Use SCAN for KEYS, and UNLINK for DEL.")
    ],
    Lever.AVOID_FORK: [
        Knob(
            'Redis forks for each snapshot and log rewrite. Take them on a replica: `save ""` '
            "here, and a larger `auto-aof-rewrite-percentage`."
        )
    ],
    Lever.SEE_CODE: [
        Knob("See which commands take its time, with `--login redis-cli` or `INFO commandstats`.")
    ],
    costs.COMMANDS: [
        Knob(
            "Replace KEYS with SCAN or a set of the keys, and SMEMBERS, HGETALL and whole ranges "
            "with calls for a part. `SLOWLOG GET` shows who sends them."
        )
    ],
}
_SIGNS = [
    Sign(
        costs.COMMANDS,
        r"^(keys|sort|lrange|lrem|genericHgetall|(sinter|sunionDiff|zunionInterDiff)Generic)Command"
        r"|^dictNext$|^stringmatchlen|^addListRangeReply|^hashType(Next|Current)",
    )
]

PROGRAMS = [
    Known("redis", "Redis/Valkey", "(redis|valkey)-server", _KNOBS, _SIGNS, client="redis-cli")
]
