"""Replace a load's arguments, but keep those that say what load it was."""

import re
import shlex
from collections.abc import Sequence

from narrows.parsers.formats.loads.command_line import program_name
from narrows.redaction.aliases import Aliases

# Programs, and words of theirs, that the analysis reads or that tell nothing about a site.
_VOCABULARY = re.compile(
    r"iperf3?|netperf|sockperf|uperf|fio|wrk2?|nptcp|ab|curl|dd|narrows|python[\d.]*"
    r"|(?:|ba|da|k|z|a|s)sh|su|sudo|env|taskset|numactl|nice|chrt|timeout|nsenter|stdbuf"
    r"|ip|netns|exec|sleep|wait|true|for|do|done|in"
    r"|tcp|udp|ping-pong|pp|under-load|ul|throughput|tp|server|sr|max|omni"
    r"|(?:rand)?(?:read|write|rw)|readwrite|libaio|io_uring|p?sync|json|cubic|bbr|reno",
    re.IGNORECASE,
)
_TEST_NAME = re.compile(r"(?:TCP|UDP|SCTP)_[A-Z]{2,8}")
_AMOUNT = r"\d[\d,:/-]*(?:\.\d+)?(?:[kmgt]i?)?(?:b|pps|s|ms)?"
_PLAIN = re.compile(rf"{_AMOUNT}|[A-Za-z]|[();<>|&-]*|\{{\w+\}}", re.IGNORECASE)
_SWITCHES = re.compile(rf"-[A-Za-z]{{1,3}}(?:{_AMOUNT})?|--[a-z][a-z0-9_-]*", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"(--?[\w.-]+=|[A-Za-z_]\w*=|-[A-Za-z])(.+)", re.DOTALL)
_SECRET = re.compile(r"pass|token|secret|key|auth|pin\b|user|login|serial", re.IGNORECASE)
_HOST_OPTIONS = ("-c", "--client", "--client=", "-H", "--host", "--host=", "-B", "--bind", "ssh")
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "ash", "ssh", "su")
# Shorter arguments turn up by chance in other text.
_SHORTEST_TRACKED = 3


class Arguments:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._short: dict[str, str] = {}

    def replace(self, command: Sequence[str]) -> list[str]:
        """Also teaches the aliases each word that goes, for the load may echo it."""
        words, before, in_shell = [], "", False
        for word in command:
            script = in_shell and re.search(r"\s", word)
            words.append(self._script(word) if script else self._word(word, before))
            before = program_name(word)
            in_shell = in_shell or before in _SHELLS
        return words

    def _script(self, script: str) -> str:
        lexer = shlex.shlex(script.replace("\n", ";"), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError:
            words = [script]
        if words == [script]:
            return self._hide(script)
        return " ".join(
            word if word and not word.strip("();<>|&") else shlex.quote(word)
            for word in self.replace(words)
        )

    def _word(self, word: str, before: str) -> str:
        follows_option = before.startswith("-") and "=" not in before and not word.startswith("-")
        if follows_option and _SECRET.search(before):
            return self._hide(word)
        if _SWITCHES.fullmatch(word):
            return word
        if assignment := _ASSIGNMENT.fullmatch(word):
            name, value = assignment.groups()
            secret = _SECRET.search(name)
            return name + (self._hide(value) if secret else self._value(value, name))
        return self._value(word, before)

    def _value(self, value: str, option: str) -> str:
        if _PLAIN.fullmatch(value) or _TEST_NAME.fullmatch(value):
            return value
        if _VOCABULARY.fullmatch(program_name(value)) and "://" not in value:
            self._aliases.learn_from(value)
            return program_name(value)
        if option in _HOST_OPTIONS and re.fullmatch(r"[\w.-]+", value):
            self._aliases.learn("host", value)
        self._aliases.learn_from(value)
        if re.fullmatch(r"[\w.:%-]+", value) and self._aliases.knows(value):
            return self._aliases.replace(value)
        return self._hide(value)

    def _hide(self, value: str) -> str:
        if len(value) >= _SHORTEST_TRACKED:
            self._aliases.learn("arg", value)
            if self._aliases.knows(value):
                return self._aliases.replace(value)
        if value not in self._short:
            self._short[value] = self._aliases.next("arg")
        return self._short[value]
