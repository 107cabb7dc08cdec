"""Reads the two reports that a suite writes. A malformed one raises ValueError."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from guardrails.workshop.auditor.result import clipped
from guardrails.workshop.auditor.running.report import Case, Report

# By path, whether each line that the coverage tool measures was run.
Coverage = dict[str, dict[int, bool]]
GO_BLOCK = re.compile(r"(?m)^(.+):(\d{1,6})\.\d+,(\d{1,6})\.\d+ [1-9]\d* (\d+)$")


def read_junit(content: bytes, tree: Path, root: Path) -> Report:
    """`tree` is the copy in which the tests ran, and `root` the suite's folder in it."""
    report, seen = Report(), Counter[str]()
    for groups, test in _tests(_xml(content), ()):
        name, owner = test.get("name", ""), test.get("classname", "")
        # Each run has a copy of its own, whose path must not tell one test from itself.
        label = f"{'/'.join([*groups, owner])}::{name}".replace(f"{tree}/", "")
        seen[label] += 1
        name = label.partition("::")[2]
        faults = [*test.findall("failure"), *test.findall("error")]
        skipped = test.find("skipped") is not None
        places = (_inside(tree, root, place) for place in (test.get("file", ""), owner, *groups))
        case = Case(
            id=label if seen[label] == 1 else f"{label} ({seen[label]})",
            file=next(filter(None, places), ""),
            function=name,
            outcome="failed" if faults else "skipped" if skipped else "passed",
            message=clipped(_said(faults[0]).replace(f"{tree}/", ""), 240) if faults else "",
        )
        report.cases[case.id] = case
    return report


def _tests(parent: Element, groups: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Element]]:
    """Node's own runner puts tests directly under `testsuites`, so look at every depth."""
    if parent.tag == "testsuite":
        groups = (*groups, parent.get("name", ""))
    for child in parent:
        yield from [(groups, child)] if child.tag == "testcase" else _tests(child, groups)


def _said(fault: Element) -> str:
    message = fault.get("message", "")
    # gotestsum's message is always "Failed", and its text begins with the test's name.
    text = re.sub(r"(?m)^\s*(===|---) .*", "", fault.text or "")
    return message if message not in ("", "Failed") else text


def read_coverage(content: bytes, tree: Path, root: Path) -> Coverage:
    """Read LCOV, Cobertura or Go's own profile, leaving out the files that are not in `tree`."""
    text = content.decode("utf-8-sig", errors="replace").lstrip()
    read = _cobertura if text.startswith("<") else _go if text.startswith("mode:") else _lcov
    coverage: Coverage = {}
    for names, lines in read(text):
        if path := next(filter(None, (_inside(tree, root, name) for name in names)), ""):
            add_lines(coverage, path, lines)
    return coverage


def add_lines(coverage: Coverage, path: str, lines: dict[int, bool]) -> None:
    """A line counts as run if any report says so."""
    known = coverage.setdefault(path, {})
    known |= {line: ran or known.get(line, False) for line, ran in lines.items()}


# The paths that a file may have, the likeliest first, and its lines.
Measured = Iterator[tuple[list[str], dict[int, bool]]]


def _lcov(text: str) -> Measured:
    for record in re.split(r"(?m)^SF:", text)[1:]:
        counts = re.findall(r"(?m)^DA:(\d+),(\d+)", record)
        yield [record.partition("\n")[0].strip()], {int(n): int(hits) > 0 for n, hits in counts}


def _cobertura(text: str) -> Measured:
    document = _xml(text)
    sources = [(source.text or "").strip() for source in document.iter("source")]
    for file in document.iter("class"):
        names = [str(Path(source, file.get("filename", ""))) for source in (*sources, "")]
        lines = file.findall("lines/line")
        yield names, {int(n.get("number", "")): float(n.get("hits", "")) > 0 for n in lines}


def _go(text: str) -> Measured:
    blocks: dict[str, dict[tuple[int, int], bool]] = {}
    for name, first, last, count in GO_BLOCK.findall(text):
        spans, span = blocks.setdefault(name, {}), (int(first), int(last))
        spans[span] = spans.get(span, False) or int(count) > 0
    for name, spans in blocks.items():
        lines: dict[int, bool] = {}
        for (first, last), ran in sorted(spans.items(), key=lambda block: block[1]):
            lines |= dict.fromkeys(range(first, last + 1), ran)
        # Go names a file by its import path, which begins with the module's name.
        parts = name.split("/")
        yield ["/".join(parts[start:]) for start in range(len(parts))], lines


def _xml(content: str | bytes) -> Element:
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(error) from error


def _inside(tree: Path, root: Path, name: str) -> str:
    """Give the path, from the repository's top, of a file that a report names."""
    for folder in (root, tree):
        file = Path(os.path.normpath(folder / name.removeprefix("file://")))
        if file.is_relative_to(tree) and os.path.isfile(file):  # noqa: PTH113 (never raises)
            return file.relative_to(tree).as_posix()
    return ""
