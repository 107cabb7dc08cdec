"""What counts as a name, a line and a text, wherever a user supplies one."""

import re
import unicodedata

from guardrails.refusals import InvalidError

LONGEST_NAME = 64
NAME_SIGNS = "._-@"
PERSON_NAME_SIGNS = NAME_SIGNS + "'+"  # as e-mail addresses have
LONGEST_LINE = 128
LONGEST_TEXT = 4000

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# Controls, surrogates and line or paragraph separators, then the marks that reorder text.
_NOT_IN_A_LINE = {"Cc", "Cs", "Zl", "Zp"}
_REORDERING = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def require_text(
    value: str, what: str, *, longest: int = LONGEST_TEXT, optional: bool = False
) -> str:
    """Return `value` without its outer whitespace."""
    text = value.strip()
    if not text and not optional:
        raise InvalidError(f"{what} is required.")
    if len(text) > longest:
        raise InvalidError(f"{what} may have {longest:,} characters at most, not {len(text):,}.")
    if _NOT_TEXT.search(text):
        raise InvalidError(f"{what} holds a character that is not text.")
    return text


def require_line(
    value: str, what: str, *, longest: int = LONGEST_LINE, optional: bool = False
) -> str:
    line = require_text(value, what, longest=longest, optional=optional)
    if not line.isprintable() and any(
        unicodedata.category(character) in _NOT_IN_A_LINE or character in _REORDERING
        for character in line
    ):
        raise InvalidError(f"{what} must be one line, without control characters.")
    return line


def require_name(value: str, what: str = "A name", *, signs: str = NAME_SIGNS) -> str:
    """A name stands in URLs and in the ledger, in any script."""
    name = unicodedata.normalize("NFKC", require_text(value, what, longest=LONGEST_NAME))
    fits = all(unicodedata.category(each)[0] in "LMN" or each in signs for each in name)
    if not fits or not name[0].isalnum() or len(name) > LONGEST_NAME:
        raise InvalidError(
            f"{what} starts with a letter or digit, and holds only letters, digits and "
            f"{' '.join(signs)} (no spaces); {value!r} does not."
        )
    return name
