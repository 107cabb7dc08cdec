import codecs

import pytest

from guardrails.playbooks.definition import parse
from guardrails.playbooks.engine import SHIPPED_PLAYBOOK, PlaybookEngine
from guardrails.playbooks.templating import render
from guardrails.refusals import InvalidError, SetupError

SOURCE = SHIPPED_PLAYBOOK.read_text()


def test_the_shipped_playbook_has_the_documented_phases():
    playbook = parse(SOURCE)

    assert playbook.id == "FEATURE_IMPLEMENT_SAFE_V1"
    assert [(p.id, p.timeout_seconds, p.on_failure) for p in playbook.phases.values()] == [
        ("1", 120, "abort"),
        ("2", 30, "abort"),
        ("3", 60, "4"),
        ("4", 10, "4B"),
        ("4B", 10, "abort"),
        ("5", 30, "abort"),
        ("6", 10, "abort"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("phases:", "phases: [", "Line 17: This is not YAML"),
        ("id: FEATURE_IMPLEMENT_SAFE_V1", "", "lacks id"),
        ("id: FEATURE_IMPLEMENT_SAFE_V1", "id: !!python/object/apply:os.getcwd []", "python/obj"),
        ("on_failure: 4B", "on_failure: 9", "Phase 4 leads to 9"),
        ("on_failure: 4B", "on_failure: 4B\n    on_failure: 5", "repeats a key"),
        ("on_failure: 4B", "on_falure: 4B", "Line 67: .*unknown key 'on_falure'"),
        ("id: 6", "id: 5", "id of its own"),
        ("action: CHECK_STATE", "action: SHELL", "action must be 'CALL'"),
        ("call: chronicle.seal_history", "call: os.system", "call must be 'engineer"),
        ("check: audit_result.passed", "emit: done", "CHECK_STATE takes check"),
        ("      sign: true\n", "", "lacks sign"),
        ("timeout_seconds: 120", "timeout_seconds: soon", "whole number"),
        ("emit: feature_implemented_success", "emit: run.sealed", "emit must match"),
        ("check: audit_result.passed", "check: audit.passed", "uses audit, which nothing"),
        ("store: code_written", "store: feature_name", "would overwrite"),
        ("{{ project_context }}", "{{ feature_name.__class__ }}", "can only name a variable"),
        ("{{ project_context }}", "{{ open('x') }}", "can only name a variable"),
        ("{{ project_context }}", "{% debug %}", "can only name a variable"),
        ("{{ project_context }}", "{{ acceptance_tests }}", "nothing declares"),
    ],
)
def test_a_malformed_playbook_is_refused_with_the_reason(old, new, cause):
    with pytest.raises(InvalidError, match=f"The playbook is malformed.*{cause}"):
        parse(SOURCE.replace(old, new))


@pytest.mark.parametrize(
    "content",
    [codecs.BOM_UTF8 + SOURCE.encode(), SOURCE.replace("\n", "\r\n").encode("utf-16")],
    ids=["BOM", "UTF-16"],
)
def test_a_playbook_reads_the_same_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "playbook.yaml").write_bytes(content)

    assert PlaybookEngine(path).playbook.phases == parse(SOURCE).phases


def test_what_the_first_release_read_still_reads():
    loose = (
        SOURCE.replace("name: Gate", "name: 2024")
        .replace("{type: text}", "{<<: &text {type: text}, required: null}")
        .replace("description: Write", "description:\n  - Write")
        .replace("id: FEATURE_IMPLEMENT_SAFE_V1", "id: 7")
    )

    playbook = parse(loose)

    assert (playbook.id, playbook.phases["4"].name) == ("7", "2024")
    assert playbook.variables == parse(SOURCE).variables


def test_a_missing_playbook_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"nowhere\.yaml"):
        PlaybookEngine(tmp_path / "nowhere.yaml")


def test_a_value_that_looks_like_a_template_stays_text():
    state = {"name": "{{ secret }}", "secret": "hidden", "files": ["a.py"]}

    rendered = render({"message": "feat: {{ name }}", "files": "{{ files }}"}, state)

    assert rendered == {"message": "feat: {{ secret }}", "files": ["a.py"]}


def test_a_template_reads_keys_and_never_attributes():
    with pytest.raises(InvalidError, match=r"name\.upper, which no phase has stored"):
        render("{{ name.upper }}", {"name": "divide"})
