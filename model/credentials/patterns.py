"""The forms that credentials take in text: after a name, in an address, or as a known token."""

from __future__ import annotations

import re

MASK = "***"

_PASSWORD = r"pass(?:word|wd|phrase|code)|secret|requirepass|masterauth|(?<![a-z])(?:pin|otp)"
# These also name what a load counts or times, as in "ms per token: 12" and "pass: 3".
_ALSO_COUNTED = (
    r"token|(?:api|access|secret|private|account|auth|license|app)[_-]?key|credentials?|cookie"
    r"|authorization|authenticat(?:e|ion)|signature|sess(?:ion)?[_-]?id|(?:db|ssh|user)pass"
    r"|(?<![a-z])(?:pass|passin|passout|pwd?|psk|key|o?auth|creds?|sig|session|sid|jwt|bearer)"
)
_NAME = (
    rf"(?:(?P<password>{_PASSWORD})|{_ALSO_COUNTED})(?:[_-]?(?:\d|b64|base(?:64)?|value|string))?"
)
_SECRET_NAME = re.compile(rf"{_NAME}$", re.I)
# As in DB_PASSWORD_PROD, but not --password-file.
_NAMED_WITHIN = re.compile(
    r"(?:password|passwd|secret|token)[_.-](?!.*(?:file|path|dir|ur[il]|stdin|env|name|type)$)",
    re.I,
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

_QUOTED = r"""\\"(?:(?!\\").)*\\"|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\{[^{}\n:]*\}(?=;|$)"""
_NAMED = re.compile(
    rf"""(?=[abcdjklmoprstu]){_NAME}(?:\\?["'\]])?[ \t]*(?:=>|[=:])[ \t]*"""
    rf"""(?P<value>{_QUOTED}|(?![\[{{])["']?(?:[^\s"'&;,]|[&;,](?![\w.-]+[=:])(?=[^\s"']))+)""",
    re.I,
)
_SPOKEN = re.compile(
    rf"(?=[aikmoprst])(?:{_PASSWORD}|token|api[ _-]?key|(?<![a-z])key|identified by)"
    r"(?:(?P<stated> is| was) +|[ \t]+)"
    rf"""(?P<value>'[^'\n]*'|"[^"\n]*"|(?(stated)|(?=\S*\d)(?=\S*[a-z]))"""
    rf"""[^\s"',;=:/()]{{6,}}(?![^\s"',;]))""",
    re.I,
)
_QUERY = re.compile(r"""(?<=[\w/])\?[\w.%-]+=[^\s"'<>]*""")
_PARAMETER = re.compile(r"[?&](?P<name>[\w.%-]+)=(?P<value>[^&#]*)")
_FIGURE = re.compile(
    r"[-+]?(?:\d{1,7}|\d{1,3}(?:,\d{3})+|\d[\d,]*\.\d+(?:e[-+]?\d+)?)"
    r"(?:[kMG%]|[nµum]?s|ops|req)?(?:/[a-z]{1,4})?[,.)}\]]*"
)
_UNIT = re.compile(r" ?(?:\w*/s|[nµum]?s\b|ops\b|per\b)")
# What stands for no value.
STANDS_IN = re.compile(r"\*\*\*|(?:[Nn]one|null|true|false|YES|NO)[,)}]*|")
_ISSUERS = (
    "sk-", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "hf_", "hvs.", "AIza",
    "AKIA", "ASIA",
)  # fmt: skip
# Each form needs one of the words before it, in lower case. Searching for those is far quicker.
_FORMS = {
    ("authorization:", "cookie:"): [
        r"""(?i)(?:authorization|cookie):[ \t]*(?P<value>[^\s"'](?:="[^"\n]*"|[^\r\n"'])*)"""
    ],
    ("bearer ", "basic "): [
        r"(?i)\b(?:bearer|basic(?= +\S*(?:[\d=]|(?-i:[a-z][A-Z])))) +(?P<value>[\w.~+/=-]{6,})"
    ],
    ("</",): [r"(?i)<[\w:]{0,40}(?:password|secret|token|key)>(?P<value>[^<\n]+)</"],
    ("@",): [
        r"""://[^\s:/@"']*:(?!\d{1,5}[/?][^\s@]*[=/]|\d{1,5}/@)(?P<value>[^\s"]{1,256})@""",
        r"""(?:http|ws|nat)s?://(?P<value>[^\s:/@"']+)@""",
        # user:password@host with no scheme, as Go's drivers take it, and Oracle's user/password@.
        r"""(?<![^\s"'=])[A-Za-z_][\w.-]*:(?!//|oracle:)(?P<value>[^\s"']{1,256})"""
        r"@(?!sha256:)[\w(\[/]",
        r"""(?:(?<![^\s"'=])|:thin:|:oci:)[A-Za-z_]\w*/(?P<value>[^\s/@"']+)"""
        r"@(?!sha256:)[A-Za-z/(]",
    ],
    ("eyj", "k_live_", "k_test_", *map(str.lower, _ISSUERS)): [
        r"(?<![A-Za-z0-9])(?P<value>eyJ[\w-]{8,}(?:\.[\w-]*){0,4}|[spr]k_(?:live|test)_\w+"
        rf"|(?:{'|'.join(map(re.escape, _ISSUERS))})[\w-]{{16,}})"
    ],
}
_NAME_HINTS = (
    "pass", "secret", "auth", "pin", "otp", "token", "key", "cred", "cookie", "sig", "sess", "pw",
    "psk", "sid", "jwt", "bearer", "identified",
)  # fmt: skip
HINTS = ("?", *_NAME_HINTS, *(hint for hints in _FORMS for hint in hints))
_HINTED = [(re.compile("|".join(map(re.escape, hints))), forms) for hints, forms in _FORMS.items()]
_MAY_NAME = re.compile("|".join(_NAME_HINTS))
_ANY_HINT = re.compile("|".join(map(re.escape, HINTS)))

_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{16,}={0,2}")
_MAY_BE_RANDOM = re.compile(r"[\dA-Z]")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_WORD_LETTERS = 3.5  # pieces of a name are longer than this on average; those of a token are not


def secret_name(name: str) -> re.Match[str] | None:
    """Matches a flag, variable, header or field that holds a credential."""
    return _SECRET_NAME.search(name) or _SECRET_NAME.search(_CAMEL_HUMP.sub("_", name))


def is_secret(name: str, value: str) -> bool:
    found = secret_name(name)
    if STANDS_IN.fullmatch(value):
        return False
    if not found:
        return bool(_NAMED_WITHIN.search(name)) and not _FIGURE.fullmatch(value)
    return bool(found["password"]) or not re.fullmatch(r"\d{1,3}|\d+\.\d+", value)


def parts_of(secret: str) -> list[str]:
    """It may be printed without its user, its scheme or its cookie's name."""
    ends = [secret.rpartition(mark)[2] for mark in ": "]
    return [secret, secret.strip("{}"), *ends, *re.findall(r"=([^\s;=]{8,})", secret)]


def mask_patterns(text: str, found: set[str]) -> str:
    """Adds what it hides to `found`."""
    lower = text.lower()
    if not _ANY_HINT.search(lower):
        return text

    def hide(match: re.Match[str]) -> str:
        value = match["value"]
        quote = re.match(r"""\\?["']|""", value)
        mark = quote[0] if quote and value.endswith(quote[0]) else ""
        inner = value[len(mark) : len(value) - len(mark)]
        if STANDS_IN.fullmatch(inner):
            return match[0]
        found.update(parts_of(inner))
        start, end = (at - match.start() for at in match.span("value"))
        return f"{match[0][:start]}{mark}{MASK}{mark}{match[0][end:]}"

    def hide_unless_figure(match: re.Match[str]) -> str:
        value = match["value"]
        measured = not match["password"] or "." in value or _UNIT.match(match.string, match.end())
        return match[0] if measured and _FIGURE.fullmatch(value) else hide(match)

    def hide_in_query(pair: re.Match[str]) -> str:
        """Any parameter of an address may be the key. Few are worth seeking in other text."""
        if is_secret(pair["name"], pair["value"]):
            return hide(pair)
        plain = re.fullmatch(r"\d{1,5}", pair["value"]) or STANDS_IN.fullmatch(pair["value"])
        return pair[0] if plain else f"{pair[0][0]}{pair['name']}={MASK}"

    for hint, forms in _HINTED:
        for form in forms if hint.search(lower) else ():
            text = re.sub(form, hide, text)
    if "?" in text:
        text = _QUERY.sub(lambda query: _PARAMETER.sub(hide_in_query, query[0]), text)
    if _MAY_NAME.search(lower):
        text = _SPOKEN.sub(hide, _NAMED.sub(hide_unless_figure, text))
    return text


def mask_random(text: str, found: set[str]) -> str:
    """Hides the long words that no person would have chosen: tokens, but also hashes and ids."""

    def hide(match: re.Match[str]) -> str:
        word = match[0]
        if not _MAY_BE_RANDOM.search(word):
            return word
        parts = word.split("/") if word.startswith("/") else [word]
        random = [part for part in parts if _is_random(part)]
        found.update(random)
        return "/".join(MASK if part in random else part for part in parts)

    return _LONG_WORD.sub(hide, text)


def _is_random(word: str) -> bool:
    base64 = len(word) >= 32 and word not in (word.lower(), word.upper())
    runs = [word] * base64 + re.findall(r"[A-Za-z0-9]{16,}", word)
    for run in runs:
        pieces = _PIECE.findall(run)
        # One case alone changes piece only at a digit.
        if len(pieces) >= 5 and (
            run in (run.lower(), run.upper()) or sum(map(len, pieces)) < _WORD_LETTERS * len(pieces)
        ):
            return True
    return bool(_UUID.search(word))
