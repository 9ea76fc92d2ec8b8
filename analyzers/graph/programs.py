"""Processes taken together as programs, each with its role and what it used."""

from collections import Counter

import numpy as np
import pandas as pd

from narrows.analyzers.diagnosis import Program
from narrows.analyzers.graph.namesakes import inner_services
from narrows.analyzers.graph.roles import Member, assign_roles, members
from narrows.analyzers.graph.view import View
from narrows.analyzers.graph.waits import waits_of
from narrows.analyzers.programs import proper_name
from narrows.analyzers.thresholds import MOST
from narrows.model.under_test import without_title

_SUREST_FIRST = ("named", "load", "traced", "busy", "assumed", "unplaced")
_ROLES = ("server", "generator", "other")


def thread_times(view: View) -> "pd.Series[float]":
    if "thread.cpu" in view.run.tables:
        return over_window(view, "thread.cpu")
    user = view.rates("thread.user")
    return user if (system := view.rates("thread.system")).empty else user.add(system, fill_value=0)


def find_programs(view: View) -> list[Program]:
    """Servers first, and the busiest first among them."""
    everyone = members(view)
    own, threads = over_window(view, "process.cpu").to_dict(), thread_times(view).to_dict()
    reaped = over_window(view, "process.children_cpu").to_dict()
    cpu = {
        key: own[key] if key in own else sum(threads.get(thread, 0.0) for thread in member.threads)
        for key, member in everyone.items()
    }
    in_load = [key for key, member in everyone.items() if member.facts.in_load]
    # Over the whole run, so that a program has the same role in every phase.
    tables = (view.run.frame(f"process.{name}") for name in ("cpu", "children_cpu") if in_load)
    series = (row for one in tables for row in one.to_numpy().T[one.columns.isin(in_load)])
    means = (float(np.nanmean(row)) for row in series if not np.isnan(row).all())
    assign_roles(view, everyone, sum(means))
    lasting = _lasting(view, everyone)
    moved = over_window(view, "process.read_bytes").add(over_window(view, "process.write_bytes"))
    on_disks = moved.fillna(0.0).to_dict()
    called = {pid for member in everyone.values() for pid in member.facts.calls}
    owners = {key: everyone[_owner(key, everyone, lasting)] for key in everyone}
    groups = _grouped(view, everyone, owners)
    namesakes = Counter(name for name, _ in groups)
    ids = {(n, role): f"program:{n}" + f"/{role}" * (namesakes[n] > 1) for n, role in groups}
    of_process = {everyone[key].pid: ids[group] for group, keys in groups.items() for key in keys}
    programs = []
    for group, keys in groups.items():
        inside = [everyone[key] for key in keys]
        lead = owners[keys[0]]
        children = sum(reaped.get(key, 0.0) for key in keys)
        brief = sum(cpu[key] for key in keys if owners[key] is not everyone[key])
        callees = {of_process.get(pid) for member in inside for pid in member.facts.calls}
        known_disks = [on_disks[key] for key in keys if key in on_disks]
        disk_bytes = sum(known_disks) if known_disks else None
        # A database's checkpointer, which the work does not reach, waits on its own time.
        serving = [key for key in keys if everyone[key].pid in called] or keys
        programs.append(
            Program(
                ids[group],
                group[0],
                lead.role,
                min((member.basis for member in inside), key=_SUREST_FIRST.index),
                cpu=sum(cpu[key] for key in keys) + children,
                children_cpu=children + brief,
                disk_bytes=disk_bytes,
                waits=waits_of(view, serving, disk_bytes),
                processes=tuple(keys),
                threads=tuple(thread for member in inside for thread in member.threads),
                calls=tuple(sorted(filter(None, callees - {ids[group]}))),
                calls_out=any(member.facts.calls_out for member in inside),
                in_load=lead.facts.in_load,
                process_name=_name(lead),
            )
        )
    return sorted(programs, key=lambda program: (_ROLES.index(program.role), -program.cpu))


def _grouped(
    view: View, everyone: dict[str, Member], owners: dict[str, Member]
) -> dict[tuple[str, str], list[str]]:
    """The processes of each program, by its name and role."""
    alike: dict[tuple[str, str], list[str]] = {}
    for key, owner in owners.items():
        alike.setdefault((_name(owner), owner.role), []).append(key)
    groups: dict[tuple[str, str], list[str]] = {}
    for (name, role), keys in alike.items():
        inner = inner_services([everyone[key] for key in keys], view.inventory.hops.values())
        for key in keys:
            label = inner.get(everyone[key].pid) or inner.get(owners[key].pid)
            groups.setdefault((f"{name}:{label}" if label else name, role), []).append(key)
    return groups


def _name(member: Member) -> str:
    return proper_name(without_title(member.facts.name) if member.met else member.facts.name)


def _seen(view: View, metric: str) -> dict[str, float]:
    """The share of the window for which each instance has samples."""
    table = view.run.tables.get(metric)
    if table is None:
        return {}
    weights = table.weights(view.window)
    rows = np.flatnonzero(weights)
    seconds = weights[rows] @ ~np.isnan(table.values.to_numpy()[rows])
    shares = seconds / max(weights.sum(), np.finfo(float).tiny)
    return dict(zip(table.values.columns.tolist(), shares.tolist(), strict=True))


def over_window(view: View, metric: str) -> "pd.Series[float]":
    """One that was seen in only a small part of the window would overstate with its own mean."""
    if (means := view.rates(metric)).empty:
        return means
    seen = _seen(view, metric)
    return means * np.array([seen[key] if seen[key] < MOST else 1.0 for key in means.index])


def _lasting(view: View, everyone: dict[str, Member]) -> set[str]:
    processes, threads = _seen(view, "process.cpu"), _seen(view, "thread.cpu")
    return {
        key
        for key, member in everyone.items()
        if max([processes.get(key, 0.0), *(threads.get(t, 0.0) for t in member.threads)]) >= MOST
        or member.facts.calls
    }


def _owner(key: str, everyone: dict[str, Member], lasting: set[str]) -> str:
    """A short-lived process counts with its nearest ancestor that lasts."""
    passed = {key}
    while key not in lasting:
        facts = everyone[key].facts
        parent = str(facts.parent)
        if parent not in everyone and facts.in_load and facts.parent is None:
            parent = next((one for one in everyone if everyone[one].facts.in_load), key)
        if parent not in everyone or parent in passed:
            break
        passed.add(key := parent)
    return key
