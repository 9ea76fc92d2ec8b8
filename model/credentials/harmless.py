"""Show of a command only what is known to be harmless. A password can be any word at all."""

from __future__ import annotations

import re
from collections.abc import Sequence

from narrows.model.credentials import words as shapes
from narrows.model.credentials.commands import mask_command, mask_line
from narrows.model.credentials.patterns import MASK, STANDS_IN

# Each is followed by another program.
_WRAPPER = re.compile(
    r"sudo|env|time|timeout|nice|ionice|chrt|taskset|numactl|stdbuf|nohup|setsid|exec|xargs|do|then"
)
_COMMON_WORD = re.compile(
    r"ip|netns|nsenter|unshare|docker|podman|kubectl|sshpass|java|python[\d.]*|node|go|cargo|make"
    r"|mysql|mysqlslap|perf|dd|sleep|wait|for|in|done|while|if|else|fi|seq|echo|cat|cd|run|build|all"
    r"|bench|test|prepare|cleanup|on|off|yes|no|true|false|tcp|udp|ping-pong|pp|under-load|ul|tp|sr"
    r"|throughput|max|omni|(?:rand)?(?:read|write|rw)|readwrite|libaio|io_uring|p?sync|json|cubic"
    r"|bbr|reno|simple|prepared|extended|select-only|simple-update|tpcb-like|get|set|put|post|head"
    r"|delete|incr|[lr]push|[lr]pop|[shz]add|hset|mset|ping|cpu|memory|fileio|threads|mutex|rx|tx"
    r"|(?:tcp|udp|sctp)_(?:c?rr|stream|maerts)|oltp_[a-z_]+|ethtool|sysctl|tc|qdisc|add|replace|del"
    r"|change|dev|root|link|mtu|rate|burst|limit|combined|[gtl][sr]o|systemctl|start|stop|restart"
    r"|stat|top|record|report|script|[fd]?(?:data)?sync|direct|notrunc|fullblock|progress|host"
    r"|clean|install|package|compose|up|speed|attack|pytest|spop|lrange_\d00|ping_(?:inline|mbulk)"
    r"|(?:min|mean|max|p\d\d)_latency|memcache_(?:text|binary)|(?:lib)?x26[45]|crc32c?|md5|sha256"
    r"|aes-\d{3}-[a-z]{3}|rsa\d{4}|[a-z$]|0x[\da-f]{1,4}|\de-\d|(?:\d{1,2}[hms]){2,3}"
    r"|text/(?:plain|html|xml)|application/(?:json|xml|grpc|octet-stream|x-www-form-urlencoded)"
    r"|(?:eth|ens?|eno|enp|bond|ib|mlx\d_)\d{1,3}(?:[a-z]{1,2}\d{1,2}){0,3}|lo|[-.]|--"
    r"|(?:arg|host|program)-\d+",  # the stand-ins of --redact
    re.I,
)
# The last word of an option whose value describes the load, and that of one that names a host.
_DESCRIBES = re.compile(
    r"(?:^|[-_.])(?:mode|type|method|format|engine|ioengine|driver|protocol|workload|scenario|tests?"
    r"|name|db|dbname|database|table|model|algorithm|level|size|threads|count|requests|rate|time"
    r"|duration|host|hostname|server|client|bind|governor|control|qdisc|[io]f|node|schema"
    r"|topic|device|precision|preset|scope|network|march|bind-to)$",
    re.I,
)
# As in db:5432, zipf:1.2 and R:R. Elsewhere that may be a user and a PIN.
_TAKES_A_PAIR = re.compile(r"[-_.](?:host|servers?|pattern|distribution)$")
_PAIRS_END = re.compile(r":(?:[A-Z]|\d{1,5}|\d\.\d+)$")
_TAKE_NO_COUNTS = ("", "curl", "psql", "redis-cli")  # an unknown program, and plain clients
_HOST_OPTIONS = ("-c", "-H", "-h", "-s", "-B")  # of the load tools
# The start of a command whose next word names a host, a user, a database or a module.
_NAMING = re.compile(
    r"(?:pgbench|psql) (?:.* )?-[dU]|iperf3? (?:.* )?-C|sudo -u|python[\d.]* -m|ssh"
    r"|ip netns exec|(?:docker|podman|kubectl) exec(?: -it?)?"
)
_LONG_OPTION = re.compile(r"--[a-z][a-z\d]*(?:[-_.][a-z\d]+)*|-XX:[-+]\w+|-[A-Za-z]{1,3}|-\d")
_GO_OPTION = re.compile(
    r"-(?:server|client|classpath|duration|rate|workers|threads|conn\w*|concurrency|host|port|addr"
    r"|url|targets?|timeout|bench\w*|count|size|name|password|token|header|verbose|mode|pass"
    r"|preset|multi|seconds|node|(?:max|disable)-[a-z]+|c:[av])"
)
_PLAIN_NAME = re.compile(r"[A-Za-z][a-z]{0,19}\d{0,3}|[A-Z]{1,8}|~|nvme\d+n\d+(?:p\d+)?")
_VARIABLE = re.compile(r"\$(?:[a-z\d@]|[A-Z]{1,4})")
_DOMAIN = re.compile(
    r"(?:[a-z\d-]+\.)+(?:com|net|org|io|dev|local|internal|lan|test|example)(?::\d+)?"
    r"|(?:com|org|net|io)(?:\.[a-z]+)+\.[A-Z][A-Za-z]+"
)
_URL = re.compile(r"([a-z][a-z\d+:]*://)([^/?#]*@)?([\w.:,\[\]{}$-]*)(/[^?#;]*)?(.*)", re.S)
_DEEPEST_SCRIPT = 4


def harmless_command(command: Sequence[str]) -> list[str]:
    return _command(mask_command(command), 0)


def shown_command(command: Sequence[str]) -> str:
    return " ".join(map(shapes.quote, harmless_command(command)))


def harmless_line(line: str) -> str:
    """The same for a command in one string, as a shell takes it or `top -c` lists it."""
    return _script(mask_line(line), 0)


def _script(line: str, depth: int) -> str:
    return shapes.rewrite_line(line, lambda words: _command(words, depth + 1))


def _command(command: Sequence[str], depth: int) -> list[str]:
    shown: list[str] = []
    so_far, before, tool, in_shell, program_is_next = "", "", "", False, True
    for word in command:
        name = shapes.program_name(word)
        if re.search(r"\s", word) and (in_shell or not shown) and depth < _DEEPEST_SCRIPT:
            new = _script(word, depth)
        elif program_is_next and not before.startswith("-") and _is_program(word):
            folder = word[: len(word) - len(name)]
            new, so_far = _path(folder) + name, ""
        elif _NAMING.fullmatch(so_far) and _is_plain(word):
            new = word
        else:
            new = _word(word, before, tool)
        shown.append(new)
        is_tool = bool(shapes.LOAD_TOOL.fullmatch(name))
        so_far = name if is_tool or not so_far else f"{so_far} {word}"
        tool = name if is_tool else tool
        in_shell = not tool and (in_shell or bool(shapes.SHELL.fullmatch(name)))
        leads_on = "=" in word or word.startswith("-") or shapes.AMOUNT.fullmatch(word)
        program_is_next = program_is_next and bool(leads_on or _WRAPPER.fullmatch(name))
        before = word
    return shown


def _word(word: str, before: str, tool: str) -> str:
    if pair := shapes.ASSIGNMENT.fullmatch(word):
        name = pair[1][:-1]
        if name.startswith(("-XX:", "--")) or _is_plain(name.removeprefix("-D").lower()):
            return pair[1] + _value(pair[2], name, tool)
        return MASK
    if _LONG_OPTION.fullmatch(word) or _GO_OPTION.fullmatch(word):
        return word
    if short := re.fullmatch(r"(-X(?:m[snx]|ss)|-[A-Za-z])(.+)", word, re.S):
        return short[1] + _value(short[2], short[1], tool)
    return _value(word, before if before.startswith("-") and "=" not in before else "", tool)


def _value(value: str, option: str, tool: str) -> str:
    described = bool(_DESCRIBES.search(option))
    if value.isdecimal():  # a long number may be a PIN
        counts = tool not in _TAKE_NO_COUNTS or described or len(value) < 6 or value.endswith("000")
        return value if counts and shapes.AMOUNT.fullmatch(value) else MASK
    known = (
        STANDS_IN, shapes.AMOUNT, shapes.ADDRESS, shapes.LOAD_TOOL, shapes.SHELL, _WRAPPER, _DOMAIN,
        _VARIABLE,
    )  # fmt: skip
    if any(shape.fullmatch(value) for shape in known):
        return value
    if all(map(_COMMON_WORD.fullmatch, value.split(","))):
        return value
    if url := _URL.fullmatch(value):
        scheme, user, host, path, rest = url.groups("")
        if "@" in path + rest:  # a password with a slash in it
            return scheme + MASK
        return scheme + (user and f"{MASK}@") + host + _path(path) + (rest and rest[0] + MASK)
    if option in shapes.HEADER_OPTIONS and (header := shapes.HEADER.fullmatch(value)):
        return value if shapes.PLAIN_HEADER.fullmatch(header[1]) else header[1] + MASK
    is_file = value.startswith(("/", "./", "../", "~/")) or shapes.FILE_ENDING.search(value)
    if is_file and not re.search(r"[\s=:@]", value):
        return _path(value)
    if _TAKES_A_PAIR.search(option):
        return value if _is_plain(_PAIRS_END.sub("", value)) else MASK
    named = described or (tool and option in _HOST_OPTIONS)
    return value if named and _is_plain(value) else MASK


def _path(path: str) -> str:
    return "/".join(
        part if STANDS_IN.fullmatch(part) or _is_plain(part) else MASK for part in path.split("/")
    )


def _is_program(word: str) -> bool:
    """A number may stand inside its name, as in s3bench and sha256sum."""
    name = re.sub(r"(?<=[a-z])\d{1,3}(?=[a-z])", "", shapes.program_name(word), count=1)
    return not re.search(r"^-|[=:@]", word) and _is_plain(name)


def _is_plain(name: str) -> bool:
    """Words with at most a number at their end, as people name files and hosts."""
    parts = re.split(r"[-_.]", name)
    known = shapes.LOAD_TOOL.fullmatch(name)
    return bool(known) or all(
        not part or _PLAIN_NAME.fullmatch(part) or shapes.AMOUNT.fullmatch(part) for part in parts
    )
