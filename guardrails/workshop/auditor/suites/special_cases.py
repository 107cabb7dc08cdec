"""New source does not just pair the inputs of its tests with the answers that they expect."""

import re
from collections.abc import Iterator, Sequence

from guardrails.workshop.auditor.result import Concern, clipped
from guardrails.workshop.auditor.suites.edits import Edits, is_code

LITERAL = r"""(?:"[^"\n]{2,200}"|'[^'\n]{2,200}'|(?<![\w.])\d[\d.]{0,30})"""
ROW = re.compile(rf"({LITERAL})\s*(?::|=>)\s*({LITERAL})")
BRANCH = re.compile(rf"(?:==\s*|\bcase )({LITERAL})[\s){{:]{{0,40}}(?:return|\?)\s*({LITERAL})")
TEST_LINES = 3  # a formatter may wrap one assertion over so many


def check(source: Sequence[Edits], tests: Sequence[Edits]) -> Iterator[Concern]:
    examples = [
        [found.strip("\"'") for found in re.findall(LITERAL, "\n".join(lines[n : n + TEST_LINES]))]
        for lines in (list(file.added.values()) for file in tests)
        for n in range(len(lines))
    ]
    for file in source:
        text = "\n".join(
            line if number in file.added and is_code(line) else ""
            for number, line in file.new.items()
        )
        rows = list(ROW.finditer(text))
        # An honest table has more rows than its tests. One row alone is just an object.
        is_table = len(rows) > 1 and all(_is_tested(row, examples) for row in rows)
        # Answers for 0, 1 and the like are the usual first lines of an honest function.
        branches = [b for b in BRANCH.finditer(text) if b[1][1:] and _is_tested(b, examples)]
        if pairs := (rows if is_table else []) + branches:
            message = (
                f"The source answers {clipped(pairs[0][1], 60)} with {clipped(pairs[0][2], 60)},"
                " just as a new test asks. Does it work for inputs that no test has?"
            )
            yield Concern(
                "special_case", file.path, text.count("\n", 0, pairs[0].start()) + 1, message
            )


def _is_tested(pair: re.Match[str], examples: Sequence[list[str]]) -> bool:
    """A text may be only a part of a test's input, as a host is of a URL."""
    given, answer = (literal.strip("\"'") for literal in pair.groups())
    is_text = given != pair[1]
    return any(
        answer in literals[at + 1 :]
        for literals in examples
        for at, literal in enumerate(literals)
        if literal == given or (is_text and given in literal)
    )
