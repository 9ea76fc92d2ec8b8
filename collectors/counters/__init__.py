"""Hardware counters and kernel profiles, through perf, libpfm4 and PCM."""

from __future__ import annotations

import argparse

from narrows.collectors.backend import Backend


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        choices=("auto", "perf", "pcm", "none"),
        default="auto",
        help="what reads the hardware counters (default: perf, and PCM for what perf cannot map)",
    )
    parser.add_argument(
        "--event",
        action="append",
        default=[],
        metavar="NAME",
        help="also count this event, named as libpfm4 or perf names it; may be repeated",
    )
    parser.add_argument(
        "--profile",
        action="store_true",
        help="sample kernel stacks with perf, to say why the CPUs are busy",
    )


def add_doctor_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cpu", metavar="NAME", help="print the counter plan for another CPU; 'list' names them"
    )


def open_backends(args: argparse.Namespace, interval: float) -> list[Backend]:
    return []


def describe(args: argparse.Namespace) -> tuple[list[str], list[tuple[str, str, str]]]:
    """The plan's lines, and the what, why and cure of all that cannot be measured."""
    return [], []
