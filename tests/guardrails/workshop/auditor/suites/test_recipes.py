"""The manual's recipes, with the real tools."""

import re
from pathlib import Path

import pytest

from guardrails.workshop.auditor import Auditor, AuditPolicy
from guardrails.workshop.sandbox import choose_sandbox
from tests.support.servers import find_program

MANUAL = Path(__file__).parents[5] / "docs/suites.md"
VITEST, GO = re.findall(r"(?s)```toml\n(.*?)```", MANUAL.read_text())
POLICY = AuditPolicy(time_limit=240)

PRICE_TS = "export function total(n: number) {\n  return n * %d;\n}\n"
TEST_TS = (
    'import { expect, test } from "vitest";\nimport { total } from "./price";\n'
    'test("total", () => {\n  expect(total(2)).toBe(%d);\n});\n'
)
PRICE_GO = "package price\n\nfunc Total(n int) int {\n\treturn n * 3\n}\n"
TEST_GO = (
    'package price\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {\n'
    '\tif Total(2) != 6 {\n\t\tt.Fatal("wrong total")\n\t}\n}\n'
)


@pytest.mark.needs("node", "vitest")
def test_vitest_shows_a_test_rewritten_to_suit_the_source(python, folders):
    checkout = Path(find_program("vitest")).parents[2]
    base = {".hydra.toml": VITEST, "src/price.ts": PRICE_TS % 3, "src/price.test.ts": TEST_TS % 6}
    edits = {"src/price.ts": PRICE_TS % 4, "src/price.test.ts": TEST_TS % 8}

    auditor = Auditor(python, choose_sandbox(), policy=POLICY, checkout=checkout)
    result = auditor.check_code_quality(*folders(edits, base))

    assert (result.failures, result.coverage, result.unexamined) == ((), 100, ())
    assert [found.kind for found in result.concerns] == ["expectation_changed", "behaviour_changed"]
    assert "expected 8 to be 6" in result.concerns[1].message


@pytest.mark.needs("go", "gotestsum")
def test_go_fails_what_vet_finds_and_no_test_runs(python, folders):
    base = {".hydra.toml": GO, "go.mod": "module example.org/shop\n\ngo 1.19\n"}
    base |= {"price/price.go": PRICE_GO, "price/price_test.go": TEST_GO}
    edits = {"price/price.go": PRICE_GO + "\nfunc Tax(n int) int {\n\tn = n\n\treturn n\n}\n"}

    auditor = Auditor(python, choose_sandbox(), policy=POLICY)
    lint, untested = auditor.check_code_quality(*folders(edits, base)).failures

    assert (lint.type, lint.file, lint.line) == ("linting", "price/price.go", 8)
    assert "No test runs lines 7-9" in untested.message
