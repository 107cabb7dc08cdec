"""A gettext catalogue is examined if each new translation can be filled in as its original is."""

import re
from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Concern, clipped

FIELD = re.compile(r'(?m)^(msgid|msgstr)\S* +((?:".*"\s*)+)')
PLACEHOLDER = re.compile(r"%%|%(\(\w+\))?[-+#0-9.]*[a-zA-Z]|\{[^{}]*\}")
MARKUP = re.compile(r"<[^<>]*>|https?://[\w./-]+")


def check(evidence: Evidence) -> Iterator[Concern]:
    for file in evidence.change.data:
        if not file.path.endswith((".po", ".pot")) or not (entries := _entries(file.after)):
            continue
        evidence.examined.add(file.path)
        known = _entries(file.before)
        for originals, translations in (entry for entry in entries if entry not in known):
            # The entry with no original is the catalogue's header.
            if originals[0] and (extra := _code_in(translations) - _code_in(originals)):
                message = (
                    f"The translation of {clipped(originals[0], 60)!r} has"
                    f" `{clipped(min(extra), 60)}`, which its original lacks."
                )
                yield Concern("untested_change", file.path, file.first_changed_line, message)
                break


def _entries(content: bytes | None) -> list[tuple[list[str], list[str]]]:
    """Give each entry's originals and its translations, in the singular and the plural."""
    entries: list[tuple[list[str], list[str]]] = []
    for key, quoted in FIELD.findall((content or b"").decode(errors="replace")):
        if not entries or (key == "msgid" and entries[-1][1]):
            entries.append(([], []))
        entries[-1][key == "msgstr"].append("".join(re.findall(r'"(.*)"', quoted)))
    return [entry for entry in entries if entry[0]]


def _code_in(texts: list[str]) -> set[str]:
    forms = (PLACEHOLDER, MARKUP)
    return {found[0] for text in texts for form in forms for found in form.finditer(text)}
