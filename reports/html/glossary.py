"""The glossary holds only the terms that a report uses."""

import re
import tomllib
from importlib.resources import files


def terms_in(markup: str) -> list[tuple[str, str]]:
    text = re.sub(r"<[^>]*>", " ", str(markup))
    entries = tomllib.loads((files("narrows.templates") / "glossary.toml").read_text("utf-8"))
    return [
        (term, entry["means"])
        for term, entry in entries.items()
        if re.search(rf"\b(?:{entry.get('match', re.escape(term))})s?\b", text, re.IGNORECASE)
    ]
