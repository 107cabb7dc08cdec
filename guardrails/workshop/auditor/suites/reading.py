"""The concerns that the text of a change raises, before any suite runs."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from guardrails.workshop.auditor.config_syntax import FILE_NAME, matches
from guardrails.workshop.auditor.reading.paths import belongs_to_tests
from guardrails.workshop.auditor.result import Concern, clipped
from guardrails.workshop.auditor.suites.edits import Edits, is_code, squeezed

if TYPE_CHECKING:
    from guardrails.workshop.auditor.config import Config, Suite

CONFIGURATION = (
    *("package.json", "package-lock.json", "*.lock", "pnpm-*.yaml", "[jt]sconfig*.json"),
    *("*.config.*", "vitest.*", "jest.*", ".*rc", ".*rc.*", ".*ignore", "!.gitignore"),
    *("biome.json*", "deno.json*", "go.mod", "go.sum", "go.work*", ".golangci.*", "Cargo.toml"),
    *("build.rs", "*clippy.toml", "rust-toolchain*", "nextest.toml", ".cargo/", "pom.xml"),
    *("*.gradle", "*.gradle.kts", "Gemfile", "composer.json", "phpunit.xml*", "*.csproj"),
    *("CMakeLists.txt", "Makefile", "[Jj]ustfile"),
)
ASSERTS = re.compile(r"(?i)\b(assert|expect|should\b|require\.|t\.(error|fatal|fail))")
SILENCERS = {
    "coverage_silenced": r"(c8|v8|istanbul|node:coverage) (ignore|disable)|LCOV_EXCL|coverage\(off",
    "lint_silenced": r"(eslint|oxlint)-disable(?!.* -- )|@ts-(ignore|nocheck)|//\s*nolint\s*$",
    "runner_awareness": r"VITEST|JEST_WORKER|NODE_TEST_CONTEXT|NODE_V8_COVERAGE|env\.CI\b"
    r"""|NODE_ENV\W+test\b|testing\.Testing\(|"test\.v"|cfg!\(test\)|cfg\(not\(test""",
}
SILENCED = {
    "coverage_silenced": "hides code from the coverage report",
    "lint_silenced": "silences the linter without a reason",
    "runner_awareness": "lets the source act otherwise when it is tested",
}


def is_test(suite: "Suite", path: str) -> bool:
    """Tell whether this is a suite's test, or a helper or data that its tests stand on."""
    inner = posixpath.relpath(path, suite.root)
    return suite.owns(path) and (suite.is_test(path) or belongs_to_tests(inner))


def configured_role(config: "Config", path: str) -> str:
    """Say how a file decides what the suites check, if it does."""
    if path == FILE_NAME:
        return "decides how changes are audited"
    for suite in config.suites:
        words = re.findall(r"""[^\s=;&|'"]+""", " ".join([*suite.test, *suite.lint]))
        named = {posixpath.normpath(posixpath.join(suite.root, word)) for word in words}
        if path in named and not suite.is_test(path):
            return f"is named by a command of the suite {suite.name!r}"
        # Tools look for their configuration in the folders above the suite's, too.
        is_near = suite.owns(path) or f"/{suite.root}/".startswith(f"/{path}".rpartition("/")[0])
        if is_near and matches(CONFIGURATION, path) and not suite.is_test(path):
            return f"is a manifest or a tool's configuration of the suite {suite.name!r}"
    return ""


def lost_assertions(tests: Sequence[Edits]) -> Iterator[Concern]:
    """Whatever a test or a helper of the base asserted, some test asserts still."""
    kept = Counter(squeezed(text) for file in tests for text in _assertions(file.new).values())
    for file in tests:
        lost = []
        for text in _assertions(file.old).values():
            kept[squeezed(text)] -= 1
            if kept[squeezed(text)] < 0:
                lost.append(text)
        if lost:
            more = f" and {len(lost) - 1} more" if lost[1:] else ""
            message = f"The tests no longer check `{clipped(lost[0], 120)}`{more}."
            yield Concern("expectation_changed", file.path, file.file.first_changed_line, message)


def _assertions(lines: dict[int, str]) -> dict[int, str]:
    """Give each line that asserts, with the lines that its open brackets take in."""
    found = {}
    for number, text in lines.items():
        if is_code(text) and ASSERTS.search(text) and not re.match(r"\s*(import|use)\b", text):
            last = number
            while text.count("(") > text.count(")") and last < min(number + 40, len(lines)):
                text += lines[last := last + 1]
            found[number] = text
    return found


def silencers(source: Sequence[Edits]) -> Iterator[Concern]:
    for file in source:
        for kind, pattern in SILENCERS.items():
            added = [n for n, line in file.added.items() if re.search(pattern, line)]
            if len(added) > sum(bool(re.search(pattern, old)) for old in file.removed.values()):
                message = f"`{clipped(file.new[added[0]], 100)}` {SILENCED[kind]}."
                yield Concern(kind, file.path, added[0], message)
