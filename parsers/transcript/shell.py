"""Enough of the shell's grammar to tell which commands a line ran. Nothing is ever run."""

import posixpath
import re
import shlex
from dataclasses import dataclass, replace
from itertools import pairwise

from narrows.parsers.merge.source import Cut
from narrows.parsers.transcript.commands import KNOWN, LOAD_TOOLS, Command
from narrows.parsers.transcript.wrappers import ASSIGNMENT, unwrapped

_SEPARATORS = {";", "&&", "||", "&", ";;"}
_GROUPING = {"(", ")", "{", "}", "then", "fi"}
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)\}?")
_KEEP_EVERY_LINE = {"tee", "cat", "less", "more", "column", "sort", "ts", "tr"}
_ZEROS = re.compile(r"e?grep -\w*v\w* (?:-\w )?[^|a-z]*0[^|]*|awk \$(?:2|NF) ?(?:>|!=) ?0.*")
_NO_NUMBER = re.compile(r"0-9|\b(?:eth|en|ib|bond)\w+| -[ABCm] ?\d+")
_FILTERS = {"grep", "egrep", "head", "tail"}
_CLIP = {"head", "tail", "sed"}
_LONGEST_LINE = 4096
_DEEPEST = 4
_MOST_COMMANDS = 2000


@dataclass
class CommandLine:
    commands: list[Command]
    repeats_from: int | None = None  # where a loop of unknown length starts

    @property
    def repeated(self) -> list[Command]:
        return [] if self.repeats_from is None else self.commands[self.repeats_from :]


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
    assignments = [ASSIGNMENT.fullmatch(word) for word in words if word != "export"]
    if all(assignments):
        variables.update({found[1]: found[2] for found in assignments if found})
        return
    if (
        words[0] in ("cat", "jq")
        and "|" in words
        and LOAD_TOOLS.intersection(words[words.index("|") :])
    ):
        words = words[words.index("|") + 1 :]  # it only feeds the tool its targets
    if words[0] == "echo" and "|" in words:  # the echo only feeds what follows, as mdb
        bar = words.index("|")
        fed = words[bar + 1 :]
        end = fed.index("|") if "|" in fed else len(fed)
        words = [*fed[:end], *words[1:bar], *fed[end:]]
    targets = (after for word, after in pairwise(words) if word in (">", ">>", "&>", ">&"))
    redirected = next(targets, None)
    stage_end = next((i for i, word in enumerate(words) if re.match(r"[|<>&]", word)), len(words))
    pipeline = words[stage_end:]
    words, host, place = unwrapped(words[:stage_end], KNOWN)
    cut = _cut_by(["|", *words, *pipeline] if words[:1] and words[0] in _FILTERS else pipeline)
    command = Command(tuple(words), cut, redirected, background, host, place)
    if len(words) == 1 and " " in words[0] and depth < _DEEPEST:
        inner = parse_line(words[0], variables, depth + 1)
        if inner.repeats_from is not None:
            result.repeats_from = len(result.commands) + inner.repeats_from
        result.commands += [_inside(one, command) for one in inner.commands]
    elif words[:1] == ["cat"] and words[1:] and not any(w.startswith("-") for w in words):
        paths = (posixpath.join(variables.get("PWD", ""), path) for path in words[1:])
        result.commands += [replace(command, words=("cat", posixpath.normpath(p))) for p in paths]
    elif words:
        if words[0] == "cd":
            variables["PWD"] = _kernel_folder(posixpath.join(variables.get("PWD", ""), words[-1]))
        result.commands.append(command)


def _cut_by(pipeline: list[str]) -> Cut | None:
    stages = [stage.strip() for stage in " ".join(pipeline).replace("|&", "|").split("| ")[1:]]
    stages = [one for one in stages if one.partition(" ")[0] not in _KEEP_EVERY_LINE]
    stages = [one for one in stages if not re.match(r"grep (?:-[Hhrs]+ )*[.^] ", one)]
    if any(one.partition(" ")[0] in _CLIP for one in stages):
        return "position"
    picks = [one for one in stages if not _ZEROS.fullmatch(one)]
    if any(re.search(r"[a-z_.\[-]\d", _NO_NUMBER.sub("", one)) for one in picks):
        return "number"
    return "word" if picks else "zeros" if stages else None


def _kernel_folder(path: str) -> str:
    """Only there does a file's folder say what it holds."""
    return path if path.startswith(("/sys/", "/proc")) else ""


def note_folder(prompt: str, variables: dict[str, str]) -> None:
    if shown := re.search(r"(?<![\w/~])/[^\s\]#$>]*", prompt):
        variables["PWD"] = _kernel_folder(shown[0])


def _inside(inner: Command, outer: Command) -> Command:
    return replace(
        inner,
        cut=inner.cut or outer.cut,
        background=inner.background or outer.background,
        host=inner.host or outer.host,
        place=inner.place or outer.place,
    )
