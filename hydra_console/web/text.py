"""Text that people review: invisible characters shown, and one text compared with another."""

import re
from collections.abc import Sequence
from difflib import unified_diff

from guardrails.rules.masking import spelt_out


def with_invisible_shown(text: str) -> str:
    """Each character that hides or reorders text becomes its code. Line breaks and tabs stay."""
    return re.sub(r"[^\n\t]+", lambda found: spelt_out(found[0]), text)


def diff_lines(old: Sequence[str], new: Sequence[str], *, context: int = 3) -> list[str]:
    """A unified diff, without the three header lines `---`, `+++` and the first `@@`."""
    return list(unified_diff(old, new, lineterm="", n=context))[3:]
