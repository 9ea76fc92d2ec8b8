"""Take a command apart: its options and their values, and the words of a shell's script."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence

from narrows.model.credentials.patterns import MASK

Rewrite = Callable[[Sequence[str]], "list[str]"]

SHELL = re.compile(r"(?:ba|da|k|z|a)?sh|ssh|su|runuser|watch|flock|eval")
_FIGURE = r"\d{1,12}(?:\.\d{1,6})?(?:e\d{1,2})?(?:[kmgt]i?)?(?:b|bit|pps|[mu]?s|h|%)?(?:/s)?"
AMOUNT = re.compile(rf"[-+]?{_FIGURE}(?:[,:/-]{_FIGURE})*", re.I)
ADDRESS = re.compile(
    r"(?:\d{1,3}(?:\.\d{1,3}){3}|localhost|\[?[\da-f]*:[\da-f]*:[\da-f:]*\]?)(?::\d+)?"
)
FILE_ENDING = re.compile(
    r"\.(?:py|sh|js|mjs|ts|lua|rb|pl|php|jar|jmx|xml|json|ya?ml|toml|ini|conf|cfg|fio|sql|txt|csv"
    r"|log|dat|bin|img|html?|c|cc|cpp|go|rs|java|so|gz|tar|xz|zst|zip|pem|crt|sock"
    r"|jtl|proto|properties|parquet|mp4|mkv)$"
)
# --name=, -Dname=, -XX:Name= and NAME=.
ASSIGNMENT = re.compile(r"(-{0,2}[A-Za-z_][\w.-]*=|-XX:\w+=)(?!=*$)(.*)", re.S)
HEADER_OPTIONS = ("-H", "--header", "-header")
HEADER = re.compile(r"([A-Za-z][\w-]*: ?)(?!//)(.+)", re.S)
PLAIN_HEADER = re.compile(r"(?:accept[\w-]*|content-\w+|connection|host|cache-control): ?", re.I)
# Programs that take no credential after a one-letter option, except as commands.py lists.
LOAD_TOOL = re.compile(
    r"iperf3?|netperf|sockperf|uperf|NPtcp|fio|wrk2?|ab|hey|h2load|k6|pgbench|psql|sysbench|curl"
    r"|(?:redis|valkey|keydb)-(?:benchmark|cli)|memtier_benchmark|ib_[a-z]+_(?:bw|lat)|stress(?:-ng)?"
)
_TOKEN = re.compile(
    r"""(?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;|&<>()]|&(?=[\w.-]+=)"""
    r"""|(?<=\w)\([^\s()]+\))+)|[;|&()\n]""",
    re.S,
)


def program_name(word: str) -> str:
    return word.rpartition("/")[2]


def quote(word: str) -> str:
    """As a shell needs it, except that a mask alone is no reason for quotes."""
    bare = word.replace(MASK, "x")
    return word if shlex.quote(bare) == bare else shlex.quote(word)


def rewrite_line(line: str, rewrite: Rewrite) -> str:
    """Rewrite each simple command of a script. What does not change stays as it was typed."""
    commands: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(line):
        if token["word"] is None:
            commands.append([])
        elif token["word"] != "\\\n":
            commands[-1].append(token)
    parts, position = [], 0
    for tokens in commands:
        words = [_unquoted(token[0]) for token in tokens]
        for token, word, new in zip(tokens, words, rewrite(words)):
            if new != word:
                parts += [line[position : token.start()], quote(new)]
                position = token.end()
    return "".join(parts) + line[position:]


def _unquoted(word: str) -> str:
    if not re.search(r"""['"\\]""", word):
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
