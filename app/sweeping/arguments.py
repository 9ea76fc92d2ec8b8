"""Turn --vary and the load's {NAME} placeholders into a plan."""

import re

from narrows.model.errors import UsageError
from narrows.model.sweep_plan import MOST_RUNS, Plan

_NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
# ${NAME} belongs to a shell, and other braces to awk or JSON.
_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({_NAME})\}}")
_EXAMPLE = "narrows sweep --vary conns=1,8 -o DIR -- iperf3 -c HOST -P {conns}"


def make_plan(varied: list[str], repeat: int, command: list[str], hosts: list[str]) -> Plan:
    if not command:
        raise UsageError("sweep", "there is no load to run", f"Put it after --, as in: {_EXAMPLE}")
    vary: dict[str, list[str]] = {}
    used = {name for word in command for name in _PLACEHOLDER.findall(word)}
    for text in varied:
        name, values = _parameter(text)
        if name in vary:
            cure = "List all its values in one --vary."
            raise UsageError(f"--vary {name}", "the name is given twice", cure)
        if name not in used:
            cure = f"Write {{{name}}} where its value belongs, as in: {_EXAMPLE}"
            raise UsageError(f"--vary {name}", "the load does not use it", cure)
        vary[name] = values
    if not vary and repeat < 2:
        cure = "Give --vary NAME=V1,V2, or --repeat N to measure one setting several times."
        raise UsageError("sweep", "there is nothing to vary", cure)
    plan = Plan(command, vary, repeat, hosts)
    if plan.size() > MOST_RUNS:
        cause = f"{plan.size():,} runs are more than the limit of {MOST_RUNS:,}"
        raise UsageError("sweep", cause, "Use fewer values or repeats.")
    return plan


def unvaried_placeholders(plan: Plan) -> list[str]:
    names = (name for word in plan.command for name in _PLACEHOLDER.findall(word))
    return [name for name in dict.fromkeys(names) if name not in plan.vary]


def fill(command: list[str], parameters: dict[str, str]) -> list[str]:
    """In one pass, so that a value is never read as a placeholder."""
    return [_PLACEHOLDER.sub(lambda m: parameters.get(m[1], m[0]), word) for word in command]


def _parameter(text: str) -> tuple[str, list[str]]:
    name, equals, listed = text.partition("=")
    values = [value.strip().replace("\\,", ",") for value in re.split(r"(?<!\\),", listed)]
    if not equals or not re.fullmatch(_NAME, name):
        raise UsageError(f"--vary {text}", "this is not NAME=V1,V2", "Write, say, conns=1,8,32.")
    if "" in values or len(set(values)) < len(values):
        cure = "List each value once; --repeat runs a point again."
        raise UsageError(f"--vary {text}", "a value is empty or repeated", cure)
    return name, values
