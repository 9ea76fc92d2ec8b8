"""From a text to its steps: each command, with what it printed and on which host."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from narrows.parsers.assembly.hosts import ran_here
from narrows.parsers.files.decoding import BLOCK_BREAK
from narrows.parsers.files.naming import device_of
from narrows.parsers.text.folding import Aside, NeedsWholeText
from narrows.parsers.transcript.commands import KNOWN, Command
from narrows.parsers.transcript.cutting import Step, cut_by_commands
from narrows.parsers.transcript.dated import uncut_loop
from narrows.parsers.transcript.fanout import outputs_by_host
from narrows.parsers.transcript.pastes import cut_by_content, end_of_output
from narrows.parsers.transcript.prompts import Prompt, find_prompts
from narrows.parsers.transcript.shell import note_folder, parse_line
from narrows.parsers.transcript.subjects import tell_apart

_JOB_NOTICE = re.compile(r"^\[\d+\](?: \d+|[-+ ] +(?:Done|Exit \d).*)\n", re.MULTILINE)
TITLES_IN_SIGHT = 10  # more of one kind may have been set aside


def find_steps(text: str, aside: Aside) -> list[Step]:
    steps = list(_in_order(text, aside))
    _fill_hosts(steps)
    _return_saved_output(steps)
    tell_apart(steps)
    return steps


def _in_order(text: str, aside: Aside) -> Iterator[Step]:
    prompts = list(_outside_loops(text, aside))
    yield from _unprompted(text[: prompts[0].start] if prompts else text, aside)
    variables: dict[str, str] = {}
    ends = [prompt.start for prompt in prompts[1:]] + [len(text)]
    for prompt, end in zip(prompts, ends, strict=False):
        output = text[prompt.end : end]
        if prompt.line.startswith("#"):
            yield from _unprompted(f"{prompt.line}\n{output}", aside)
        elif output.strip() or "watch" not in prompt.line.split()[:2]:  # its heading tells more
            note_folder(prompt.shown, variables)
            yield from _prompted(prompt, output, variables, aside)


def _outside_loops(text: str, aside: Aside) -> Iterator[Prompt]:
    """The prompts, less the titles that a dated loop prints in each round."""
    prompts, titles = list(find_prompts(text)), Counter[str]()
    typed = [at for at, one in enumerate(prompts) if not one.is_title]
    for before, after in pairwise([-1, *typed, len(prompts)]):
        own, start = prompts[before + 1 : after], prompts[before].end if before >= 0 else 0
        end = prompts[after].start if after < len(prompts) else len(text)
        if len(own) > 1 and (loop := uncut_loop(text[start:end], aside)):
            printed = {one.line for one in find_prompts(loop.first_round)}
            own = [one for one in own if one.start < start + loop.start or one.line not in printed]
        titles.update(re.sub(r"[\d\s.,+-]", "", one.line) for one in own)
        yield from own + prompts[after : after + 1]
    if aside and max(titles.values(), default=0) >= TITLES_IN_SIGHT:
        raise NeedsWholeText


def _prompted(
    prompt: Prompt, output: str, variables: dict[str, str], aside: Aside
) -> Iterator[Step]:
    # A command may stand above its fenced output. After that, a fence ends the output.
    output, _, rest = re.sub(rf"\A\s*{BLOCK_BREAK}\n", "", output).partition(BLOCK_BREAK)
    output = _JOB_NOTICE.sub("", output) if "&" in prompt.line or "wait" in prompt.line else output
    line = parse_line(prompt.line, variables)
    if len(line.commands) == 1 and line.repeats_from is None:
        end = end_of_output(output)
        output, rest = output[:end], output[end:] + BLOCK_BREAK + rest
    steps = [Step(Command(("date",)), prompt.date, 0.0)] if prompt.date else []
    for host, own in outputs_by_host(output, prompt.line):
        for step in (
            part for whole in cut_by_commands(line, own, aside) for part in _opened(whole, aside)
        ):
            step.host, step.terminal = host or step.command.host or prompt.host, prompt.host
            steps.append(step)
    if not any(step.text for step in steps):
        rest = output + rest
    if first := next((step for step in steps if step.command.words), None):
        first.typed = True
    yield from steps
    yield from _unprompted(rest, aside)


def _opened(step: Step, aside: Aside) -> list[Step]:
    """A script, or a file that is shown, may hold several tools' output and its own dates."""
    command = step.command
    if not command.words or (command.name in KNOWN and ran_here(command.words)):
        return [step]
    inner = [one for one in cut_by_content(step.text, aside) if one.text.strip()]
    if len(inner) < 2:
        return [step]
    for one in inner:
        one.device = one.device or device_of(command.words)
        one.command = replace(one.command, host=command.host)
    # When it ran says nothing certain about when its parts were printed.
    pause = Step(command, "", None)
    return [pause, *inner, replace(pause)]


def _unprompted(text: str, aside: Aside) -> Iterator[Step]:
    for block in text.split(BLOCK_BREAK):
        for host, own in outputs_by_host(block) if block.strip() else ():
            for step in cut_by_content(own, aside):
                step.host = host
                yield step


def _return_saved_output(steps: list[Step]) -> None:
    """After `tool > file`, what `cat file` shows is that tool's, and from when it ran."""
    saved: dict[str, Step | None] = {}
    for step in steps:
        command = step.command
        if command.redirected:  # a file that several wrote to is told apart by its content
            saved[command.redirected] = None if command.redirected in saved else step
        elif command.name == "cat" and (writer := saved.pop(command.words[-1], None)):
            writer.text, step.text = step.text, ""


def _fill_hosts(steps: list[Step]) -> None:
    """Where the prompt is bare, `hostname` or `uname -a` may still say whose it is."""
    names = []
    for step in steps:
        words = step.text.split(None, 2)
        if step.command.words == ("hostname",) and len(words) == 1:
            names.append(words[0])
        elif step.command.words == ("uname", "-a") and len(words) == 3:
            names.append(words[1])
    if len(set(names)) == 1:
        for step in steps:
            step.host = step.host or names[0]
