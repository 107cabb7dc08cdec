"""Reading the files that people bring to be verified, however a shell or an editor saved them."""

import io
import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules import verifying
from guardrails.rules.encodings import encoding_of

LONGEST = 32 * 1024 * 1024  # characters of a key, a checkpoint, a receipt or one line of an export


@contextmanager
def opened(path: str) -> Iterator[TextIO]:
    """A refusal from inside is given the file's name."""
    try:
        with Path(path).open("rb") as raw:
            # An export may not fit in memory, so its first characters decide.
            yield io.TextIOWrapper(raw, encoding_of(raw.peek()[:64]), "backslashreplace")
    except OSError as error:
        raise InvalidError(f"{path} cannot be read: {error.strerror}.") from None
    except InvalidError as error:
        raise InvalidError(f"{path}: {error}") from None


def read_text(path: str) -> str:
    """A file that decides something, so a byte that is not text is refused and not escaped."""
    try:
        with Path(path).open("rb") as raw:
            content = raw.read(LONGEST)
        return content.decode(encoding_of(content))
    except OSError as error:
        raise InvalidError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise InvalidError(f"{path} is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None


def read_key(path: str) -> Ed25519PublicKey:
    with opened(path) as file:
        return verifying.public_key(_within_limit(file.read(LONGEST + 1)))


def read_json(file: TextIO) -> Any:
    text = _within_limit(file.read(LONGEST + 1))
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"This is not JSON: {error}.") from None


def numbered_lines(file: TextIO) -> Iterator[tuple[int, str]]:
    for number, text in enumerate(iter(lambda: file.readline(LONGEST + 1), ""), start=1):
        if not _within_limit(text).isspace():
            yield number, text


def one_line(text: str) -> str:
    """What a file says, made unable to steer a terminal or to pass for a line of our own."""
    return "".join(each if _is_shown(each) else ascii(each)[1:-1] for each in text)


def _is_shown(character: str) -> bool:
    return character.isprintable() or unicodedata.category(character) == "Zs"


def _within_limit(text: str) -> str:
    if len(text) > LONGEST:
        raise LimitError(f"No more than {LONGEST:,} characters are read in one piece.")
    return text
