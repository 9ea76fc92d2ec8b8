"""Hide the credentials of a command, and keep the rest for the parsers to read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from narrows.model.credentials import words as shapes
from narrows.model.credentials.patterns import (
    MASK,
    STANDS_IN,
    is_secret,
    mask_patterns,
    mask_random,
    parts_of,
)

# The one-letter options that take a credential.
_SECRET_LETTERS = {
    r"(?:redis|valkey|keydb)-(?:benchmark|cli)|memtier_benchmark|hey|oha": "a",
    r"mongo\w*|cqlsh|sshpass": "p",
    r"curl": "bE",
    r"ab": "APC",
    r"ldap\w+": "w",
    r"sqlcmd|bcp|isql|ipmitool|mosquitto_[ps]ub|(?:un)?zip": "P",
    r"smbclient|rpcclient": "U",
    r"snmp\w+": "cAX",
}
_CLIENTS = [(re.compile(client), letters) for client, letters in _SECRET_LETTERS.items()]
_MYSQL = r"mysql\w*|mariadb[\w-]*"  # its -p takes a password only with no space between
NAMES_A_CLIENT = re.compile(rf"(?<![\w.-])(?:{'|'.join(_SECRET_LETTERS)}|{_MYSQL}) ")
# What these mean to an unknown program is not known, but it is often a password.
_DOUBTFUL_LETTERS = "paPwk"
_USER_OPTION = re.compile(r"-[A-Za-z]{0,4}[uU]|--(?:proxy-)?user|--login")
_OPTION = re.compile(r"-[A-Za-z](?:\d+[a-zA-Z]?)?|--[a-z][a-z.-]*(?:=.*)?|--", re.S)
_SECRET_VERB = re.compile(r"auth|requirepass|masterauth|password", re.I)
_DEEPEST_SCRIPT = 8


def mask_command(command: Sequence[str]) -> list[str]:
    """For a command that is stored. It gives one word for each word."""
    return CommandMask().command(command)


def mask_line(line: str) -> str:
    """The same for a command in one string, as a shell takes it."""
    return shapes.rewrite_line(line, CommandMask().command)


@lru_cache(maxsize=4096)  # the runs of a sweep, and like hosts, have the same settings
def mask_value(name: str, value: str) -> str:
    """For a label, a setting or a variable."""
    return MASK if is_secret(name, value) else CommandMask(guess=False).value(value)


class CommandMask:
    """`found` gathers what was hidden. Without `guess`, only what is surely a credential is."""

    def __init__(self, guess: bool = True) -> None:
        self.found: set[str] = set()
        self._guess = guess
        self._depth = 0

    def command(self, command: Sequence[str]) -> list[str]:
        masked: list[str] = []
        letters, attached, before, in_shell = "", "", "", False
        doubtful = _DOUBTFUL_LETTERS * self._guess
        for word in command:
            letter = before[1] if re.fullmatch(r"-[A-Za-z]", before) else " "
            short = re.fullmatch(r"-([A-Za-z])(.+)", word, re.S)
            if self._follows_secret_option(before, word, letter in letters) or (
                letter in doubtful and _may_be_password(word)
            ):
                new = self._hide(word)
            elif short and (
                short[1] in letters + attached
                or (short[1] in doubtful and _is_attached_password(short[2]))
            ):
                new = f"-{short[1]}{self._hide(short[2])}"
            elif in_shell and not word.startswith("-") and re.search(r"[\s;|]", word):
                new = self._script(word)
            else:
                new = self._word(word, before, first=not masked)
            if MASK in new and "sshpass" in map(shapes.program_name, masked[-2:]):
                letters = letters.replace("p", "", 1)  # the next -p is ssh's port
            masked.append(new)
            before, name = word if new == word else "", shapes.program_name(new)
            # They add up, because a host or a container may be named after a program.
            letters += "".join(own for client, own in _CLIENTS if client.fullmatch(name))
            attached += "p" * bool(re.fullmatch(_MYSQL, name))
            in_shell = in_shell or bool(shapes.SHELL.fullmatch(name))
            if shapes.LOAD_TOOL.fullmatch(name):
                doubtful, in_shell = "", False
        return masked

    def _follows_secret_option(self, before: str, word: str, secret_letter: bool) -> bool:
        if _OPTION.fullmatch(word) or "=" in before or before.startswith("--no-"):
            return False
        named = re.fullmatch(r"--?[\w.-]{2,}", before) or _SECRET_VERB.fullmatch(before)
        return secret_letter or bool(named and is_secret(before, word))

    def _hide(self, value: str) -> str:
        if STANDS_IN.fullmatch(value):
            return value
        self.found.update(parts_of(value))
        return MASK

    def _word(self, word: str, before: str, first: bool) -> str:
        header = shapes.HEADER.fullmatch(word) if before in shapes.HEADER_OPTIONS else None
        if header and not (shapes.PLAIN_HEADER.match(word) or shapes.ADDRESS.fullmatch(word)):
            is_port = re.fullmatch(r"\d{1,5}", header[2])
            return word if is_port else header[1] + self._hide(header[2])
        if word.startswith("-H") and shapes.HEADER.fullmatch(word[2:]):
            return "-H" + self._word(word[2:], "-H", False)
        if re.fullmatch(r"-[uU][^\s:=]+:.+", word):
            return word[:2] + self._word(word[2:], word[:2], False)
        user, colon, password = word.partition(":")
        if _USER_OPTION.fullmatch(before) and colon and not password.startswith("//"):
            return word if shapes.AMOUNT.fullmatch(word) else f"{user}:{self._hide(password)}"
        pair = shapes.ASSIGNMENT.fullmatch(word)
        # "host=a password=b" and "a=1&b=2" are several pairs.
        if pair and not re.search(r"[\s&;][\w ]+=", pair[2]):
            name, value = pair[1][:-1], pair[2]
            if is_secret(name, value) or (name.startswith("-D") and is_secret(name[2:], value)):
                return pair[1] + self._hide(value)
            return pair[1] + self._inner(value, name)
        return self.value(word, guess=self._guess and not first)

    def _inner(self, value: str, name: str) -> str:
        if self._depth >= _DEEPEST_SCRIPT:
            return self._hide(value)
        self._depth += 1
        value = self._word(value, name, False)
        self._depth -= 1
        return value

    def _script(self, script: str) -> str:
        if self._depth >= _DEEPEST_SCRIPT:
            return self._hide(script)
        self._depth += 1
        script = shapes.rewrite_line(script, self.command)
        self._depth -= 1
        return mask_patterns(script, self.found)

    def value(self, value: str, guess: bool = False) -> str:
        if re.search(r"\s", value) and not value.lstrip().startswith(("{", "[", "<")):
            value = self._script(value)
        else:
            value = mask_patterns(value, self.found)
        if not guess or value.startswith("-XX:"):
            return value
        return self._hide(value) if _looks_chosen(value) else mask_random(value, self.found)


def _may_be_password(word: str) -> bool:
    if word.isdecimal():
        return len(word) > 5 and not word.endswith("000")  # longer than a port, and not round
    known = (shapes.AMOUNT, shapes.ADDRESS, shapes.LOAD_TOOL, shapes.SHELL)
    return not (
        word.startswith(("-", "/", "./", "../"))
        or word == "ALL"  # as in mpstat -P ALL
        or "://" in word
        or shapes.FILE_ENDING.search(word)
        or any(shape.fullmatch(word) for shape in known)
    )


def _is_attached_password(rest: str) -> bool:
    """Not the rest of a long option, such as -port, -agentlib:jdwp or -parallel=4."""
    return not re.fullmatch(r"[A-Za-z]{1,3}|[a-z_.-]+(?:[=:].*)?", rest) and _may_be_password(rest)


def _looks_chosen(word: str) -> bool:
    """As passwords are made: letters and digits, with both cases or a sign, or long and mixed."""
    if not re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z]{2})(?!-)[\w!@#$%^&*+?~-]{8,}={0,2}", word):
        return False
    mixed = word not in (word.lower(), word.upper()) or re.search(r"[!#%^&?~]|\w\$", word)
    long = len(word) >= 12 and word.isalnum() and len(re.findall(r"\d+", word)) >= 2
    return bool(mixed or long) and not shapes.AMOUNT.fullmatch(word) and MASK not in word
