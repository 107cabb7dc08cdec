"""What a change declares for the program, the program uses."""

import ast
import re
from collections.abc import Iterator

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.result import Concern


def check(evidence: Evidence) -> Iterator[Concern]:
    for file in evidence.change.source:
        for name, line in _only_for_tests(evidence.change, file):
            message = f"`{name}` is new, and only tests use it."
            yield Concern("unused_code", file.path, line, message)


def _only_for_tests(change: Change, file: ChangedFile) -> Iterator[tuple[str, int]]:
    """Yield each new setting, field or private function that tests name, and no other source."""
    old, tests = file.before or b"", b" ".join(f.after or b"" for f in change.tests)
    for name, line in _declared(file):
        word = re.compile(rf"(?<![A-Za-z0-9]){re.escape(name)}\b".encode())
        if word.search(tests) and not word.search(old):
            mentions = (len(word.findall(content)) for content in change.program)
            if sum(mentions) == 1:
                yield name, line


def _declared(file: ChangedFile) -> Iterator[tuple[str, int]]:
    """Leave out what a framework or a library's users may read: public functions, and overrides."""
    for node in ast.walk(file.new.tree):
        owner = next(file.new.ancestors(node), None)
        if getattr(owner, "bases", None) or "settings" in file.path:
            continue
        match node:
            case ast.FunctionDef(name, decorator_list=[]) if re.fullmatch(r"_[^_].*", name):
                yield name, node.lineno
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                if isinstance(owner, ast.ClassDef | ast.Module) and not name.startswith("__"):
                    yield name, node.lineno
            case ast.Constant(str(name)) if name.isupper() and node in getattr(owner, "keys", ()):
                yield name, node.lineno
