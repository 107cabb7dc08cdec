import pytest

from guardrails.workshop.auditor.suites.reports import read_coverage, read_junit

COBERTURA = """<?xml version="1.0"?><coverage><sources><source>{root}/src</source></sources>
<class filename="a.ts"><lines><line number="1" hits="2"/><line number="2" hits="0"/></lines></class>
<class filename="/etc/passwd"><lines><line number="1" hits="1"/></lines></class></coverage>"""


@pytest.mark.parametrize(
    "report",
    [
        COBERTURA,
        "\ufeffTN:\r\nSF:{root}/src/a.ts\r\nDA:1,2\r\nDA:2,0\r\nend_of_record\r\n",
        "SF:src/a.ts\nDA:1,1\nDA:2,0\nSF:./src/a.ts\nDA:1,0\nSF:../../outside.ts\nDA:1,1\n",
        "mode: set\nexample.org/m/src/a.ts:1.1,1.9 1 1\nexample.org/m/src/a.ts:2.1,2.9 1 0\n",
    ],
    ids=["cobertura", "lcov from windows", "lcov in parts", "go"],
)
def test_each_kind_of_coverage_gives_the_lines_of_the_repositorys_files(tmp_path, report):
    root = tmp_path / "web"
    (root / "src").mkdir(parents=True)
    (root / "src/a.ts").touch()

    coverage = read_coverage(report.format(root=root).encode(), tmp_path, root)

    assert coverage == {"web/src/a.ts": {1: True, 2: False}}


def test_tests_of_one_name_stay_apart(tmp_path):
    cases = "".join(
        f'<testcase name="a">{end}</testcase>' for end in ("<error/>", "<skipped/>", "")
    )

    report = read_junit(f"<testsuite>{cases}</testsuite>".encode(), tmp_path, tmp_path)

    assert [case.outcome for case in report.cases.values()] == ["failed", "skipped", "passed"]
