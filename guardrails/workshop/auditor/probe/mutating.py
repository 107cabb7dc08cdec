"""Puts other text in place of some lines of a file, also in the functions that are loaded."""

from __future__ import annotations

import gc
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType

Address = tuple[tuple[str, int], ...]


@cache
def loaded_functions(file: Path) -> list[tuple[FunctionType, Address]]:
    """Find each function of a file. Call it before forking, to search the heap only once."""
    addresses = {
        (code.co_firstlineno, code.co_name): address
        for address, code in _codes(_compiled(file, decode_source(file.read_bytes())))
    }
    return [
        (found, addresses[place])
        for found in gc.get_objects()
        if type(found) is FunctionType
        and found.__code__.co_filename == str(file)
        and (place := (found.__code__.co_firstlineno, found.__code__.co_name)) in addresses
    ]


def mutate(file: Path, first: int, last: int, text: str) -> None:
    functions = loaded_functions(file)
    lines = decode_source(file.read_bytes()).split("\n")
    source = "\n".join([*lines[: first - 1], text, *lines[last:]])
    codes = dict(_codes(_compiled(file, source)))
    # The file is for subprocesses and later imports.
    file.write_text(source, encoding="utf-8")
    for function, address in functions:
        if first <= function.__code__.co_firstlineno <= last:
            function.__code__ = codes[address]


def _compiled(file: Path, source: str) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(source, file, "exec", dont_inherit=True)


def _codes(code: CodeType, address: Address = ()) -> Iterator[tuple[Address, CodeType]]:
    """Yield the code inside some code, each under an address that holds when lines shift."""
    seen: Counter[str] = Counter()
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            seen[inner.co_name] += 1
            place = (*address, (inner.co_name, seen[inner.co_name]))
            yield place, inner
            yield from _codes(inner, place)
