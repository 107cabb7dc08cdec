"""The name, placeholders and patterns of `.hydra.toml`, for code that must not import pydantic."""

from collections.abc import Sequence
from functools import lru_cache

from pathspec import GitIgnoreSpec

FILE_NAME = ".hydra.toml"
JUNIT, COVERAGE = "{junit}", "{coverage}"


def matches(patterns: Sequence[str], path: str) -> bool:
    """Tell whether a path matches some patterns, which are written as in `.gitignore`."""
    return _compiled(tuple(patterns)).match_file(path)


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)
