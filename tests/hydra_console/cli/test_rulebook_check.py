import pytest
from django.core.management import call_command

from guardrails.refusals import InvalidError
from tests.support.rulebooks import REFUNDS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sound_rulebook_passes_with_no_database(tmp_path, capsys, encoding):
    file = tmp_path / "r.yaml"
    file.write_text(REFUNDS.replace("approvals: 2", "team: café"), encoding, newline="\r\n")

    call_command("rulebook", "check", file)

    assert capsys.readouterr().out == (
        f"{file}: 3 rules, 1 test passed.\nOnly a console can check that these teams exist: café.\n"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (REFUNDS.replace("expect: allow", "expect: deny").encode(), "Line 17: A test fails"),
        (REFUNDS.replace("gift", "café").encode("cp1252"), "Save it as UTF-8"),
        (None, "cannot be read"),
    ],
    ids=["failing test", "code page", "missing"],
)
def test_anything_else_is_refused(tmp_path, content, cause):
    if content:
        (tmp_path / "r.yaml").write_bytes(content)

    with pytest.raises(InvalidError, match=cause):
        call_command("rulebook", "check", tmp_path / "r.yaml")
