import pytest

from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.suites import special_cases
from guardrails.workshop.auditor.suites.edits import Edits

TESTS = """
expect(domain("https://a.example.org/x")).toBe("example.org");
expect(domain("b.example.net")).toBe(
  "example.net",
);
expect(factorial(12)).toBe(479001600);
expect(factorial(0)).toBe(1);
"""
ROWS = '"a.example.org": "example.org",\n"b.example.net": "example.net",\n'


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (f"const known = {{\n{ROWS}}};", [2]),
        ("if (n === 12) {\n  return 479001600;\n}", [1]),
        ('switch host {\ncase "b.example.net":\n\treturn "example.net"\n}', [2]),
        (f'const known = {{\n{ROWS}"c.example.com": "example.com",\n}};', []),
        ("if (n === 0) return 1;", []),
        ("// if (n === 12) return 479001600;", []),
    ],
)
def test_source_that_only_answers_its_tests_is_a_concern(source, lines):
    files = ([Edits(ChangedFile("a", None, text.encode()))] for text in (source, TESTS))

    assert [found.line for found in special_cases.check(*files)] == lines
