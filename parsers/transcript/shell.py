"""Enough of the shell's grammar to tell which commands a line ran. Nothing is ever run."""

import re
import shlex
from dataclasses import dataclass, replace

_SEPARATORS = {";", "&&", "||", "&", ";;"}
_GROUPING = {"(", ")", "{", "}", "then", "fi"}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)\}?")
# Commands that run another, with their options that take a value, and their own operands.
_WRAPPERS = {
    "sudo": ({"-u", "-g"}, 0),
    "doas": ({"-u"}, 0),
    "pfexec": (set(), 0),
    "env": ({"-u"}, 0),
    "time": ({"-f", "-o"}, 0),
    "nohup": (set(), 0),
    "nice": ({"-n"}, 0),
    "stdbuf": (set(), 0),
    "timeout": ({"-s", "-k"}, 1),
    "taskset": (set(), 1),
    "ssh": ({"-i", "-p", "-l", "-o", "-J", "-F"}, 1),
}
_LONGEST_LINE = 4096
_DEEPEST = 4
_MOST_COMMANDS = 2000


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]  # a pipeline's first stage, without sudo and its like
    filtered: bool = False  # piped through something that may drop its heading
    redirected: bool = False
    background: bool = False
    host: str | None = None  # where ssh ran it

    @property
    def name(self) -> str:
        return self.words[0] if self.words else ""


@dataclass
class CommandLine:
    commands: list[Command]
    repeats_from: int | None = None  # where a loop of unknown length starts


def _tokens(line: str) -> list[str]:
    # What a substitution yields is unknown, and the commands in it print nothing to the screen.
    line = re.sub(r"\$\(seq (?:1 )?(\d+)\)", r"{1..\1}", line[:_LONGEST_LINE])
    line = re.sub(r"\$\([^()]*\)|`[^`]*`", "_", line)
    line = re.sub(r"\s2>\s*(?:&1|\S+?(?=[;|\s]|$))", " ", line)
    lexer = shlex.shlex(line.replace("(", " ( ").replace(")", " ) "), None, True, ";&|<>")
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return line.split()


def _statements(tokens: list[str]) -> list[tuple[list[str], bool]]:
    found: list[tuple[list[str], bool]] = []
    current: list[str] = []
    for token in [*tokens, ";"]:
        if token in _SEPARATORS:
            if current:
                found.append((current, token == "&"))
            current = []
        elif token not in _GROUPING and (current or token != "do"):
            current.append(token)
    return found


def parse_line(line: str, variables: dict[str, str], depth: int = 0) -> CommandLine:
    """`variables` carries plain assignments from one line to the next."""
    result = CommandLine([])
    _run(_statements(_tokens(line)), variables, result, depth)
    return result


def _run(
    statements: list[tuple[list[str], bool]],
    variables: dict[str, str],
    result: CommandLine,
    depth: int,
) -> None:
    index = 0
    while index < len(statements) and len(result.commands) < _MOST_COMMANDS:
        words, background = statements[index]
        words = [_VARIABLE.sub(lambda m: variables.get(m[1], m[0]), word)[:256] for word in words]
        index += 1
        if words[0] not in ("for", "while", "until") or depth >= _DEEPEST:
            _simple(words, background, variables, result, depth)
            continue
        end = _loop_end(statements, index)
        body, index = statements[index:end], end + 1
        if values := _loop_values(words):
            for value in values[: _MOST_COMMANDS if depth == 0 else 8]:
                variables[words[1]] = value
                _run(body, variables, result, depth + 1)
        else:
            result.repeats_from = len(result.commands)
            condition = [(words[1:], False)] if words[1:2] == ["sleep"] else []
            _run(condition + body, variables, result, depth + 1)


def _loop_end(statements: list[tuple[list[str], bool]], start: int) -> int:
    open_loops = 1
    for index in range(start, len(statements)):
        first = statements[index][0][0]
        open_loops += (first in ("for", "while", "until")) - (first == "done")
        if not open_loops:
            return index
    return len(statements)


def _loop_values(words: list[str]) -> list[str]:
    values = words[3:] if words[0] == "for" and words[2:3] == ["in"] else []
    counted = any(re.search(r"^_$|\.\.|[*$]", value) for value in values)
    return [] if counted else values


def _simple(
    words: list[str], background: bool, variables: dict[str, str], result: CommandLine, depth: int
) -> None:
    assignments = [_ASSIGNMENT.fullmatch(word) for word in words if word != "export"]
    if all(assignments):
        variables.update({found[1]: found[2] for found in assignments if found})
        return
    if words[0] == "echo" and "|" in words:  # the echo only feeds what follows, as mdb
        bar = words.index("|")
        fed = words[bar + 1 :]
        end = fed.index("|") if "|" in fed else len(fed)
        words = [*fed[:end], *words[1:bar], *fed[end:]]
    pipes = [index for index, word in enumerate(words) if word in ("|", "|&")]
    filtered = any(words[index + 1 : index + 2] not in (["tee"], ["cat"]) for index in pipes)
    redirected = any(word in (">", ">>", "&>", ">&") for word in words)
    stage_end = next((i for i, word in enumerate(words) if re.match(r"[|<>&]", word)), len(words))
    words, host = _unwrapped(words[:stage_end])
    script = (
        words[2] if len(words) > 2 and words[0] in ("sh", "bash") and words[1] == "-c" else None
    )
    if host and len(words) == 1 and " " in words[0]:
        script = words[0]
    if script is not None and depth < _DEEPEST:
        inner = parse_line(script, variables, depth + 1)
        if inner.repeats_from is not None:
            result.repeats_from = len(result.commands) + inner.repeats_from
        result.commands += [replace(command, host=host) for command in inner.commands]
    elif words[:1] == ["cat"] and all(word.startswith("/") for word in words[1:]):
        files = (
            Command(("cat", path), filtered, redirected, background, host) for path in words[1:]
        )
        result.commands += files
    elif words:
        result.commands.append(Command(tuple(words), filtered, redirected, background, host))


def _unwrapped(words: list[str]) -> tuple[list[str], str | None]:
    host = None
    while words:
        name = words[0] if " " in words[0] else words[0].rpartition("/")[2]
        if _ASSIGNMENT.fullmatch(words[0]):
            words = words[1:]
        elif words[:3] == ["ip", "netns", "exec"]:
            words = words[4:]
        elif name in _WRAPPERS:
            valued, operands = _WRAPPERS[name]
            start = 1
            while start < len(words) and words[start].startswith("-"):
                start += 2 if words[start] in valued else 1
            if name == "ssh" and start < len(words):
                host = words[start].rpartition("@")[2]
            words = words[start + operands :]
        else:
            return [name, *words[1:]], host
    return [], host
