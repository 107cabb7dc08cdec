import pytest

from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.rulebooks import parts
from guardrails.rules.rulebooks.judging import judge
from guardrails.rules.rulebooks.reading import read_rulebook
from guardrails.rules.rulebooks.rulebook import Call

RULES = read_rulebook("""
rules:
  - {name: listing, action: "*", when: "command.program in ['ls', 'git']", then: allow}
  - {name: inside, action: [shell, write], when: "file.place == 'inside'", then: allow}
  - {name: push, action: shell, when: "command.subcommand == 'git push'", then: ask, approvals: 2}
  - {name: no rm, action: shell, when: "command.program == 'rm'", then: deny}
  - {name: web, action: shell, when: "command.program == 'curl'", mark: web}
""")


def judged(command, action="shell", workspace=None, rules=RULES):
    call = Call(action, {"command": command, "cwd": "/app"}, AutonomyLevel.SUPERVISED)
    call.workspace = lambda: workspace
    return judge(rules, call)


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("ls; git status", "allowed"),
        ("ls; reboot", "denied"),
        ("ls; cat a b", "allowed"),
        ("ls; cat a /etc/b", "denied"),
        ("ls $(git push)", "pending"),
        ("git push; ls `rm a`", "denied"),
        ("$A; rm a", "denied"),
    ],
)
def test_every_part_must_be_allowed_and_any_part_can_ask_or_deny(command, answer):
    assert judged(command).answer == answer


@pytest.mark.parametrize(
    ("command", "causes"),
    [
        ("ls; git push", ["rule"]),
        ("git push; cat a", ["rule"]),
        ("git push; reboot", ["rule", "default"]),
        ("git push; cat a /etc/b", ["rule", "default"]),
        ("git push; curl", ["rule", "default"]),
    ],
)
def test_a_part_that_no_rule_decides_asks_for_itself_so_no_grant_for_a_rule_covers_it(
    command, causes
):
    assert [each.cause for each in judged(command).demands] == causes


def test_the_workspace_is_the_sessions_and_not_the_calls():
    assert not judged("cat a", workspace="/other").allowed
    assert judged("cat /other/a", workspace="/other").allowed
    assert not judged("cat a", workspace="").allowed


def test_what_cannot_be_read_bears_the_demands_and_marks_of_all_that_it_may_hide():
    answer = judged("ls; $A")

    assert (answer.answer, answer.approvals, answer.marks) == ("pending", 2, {"web"})
    assert answer.reason == (
        "'shell' at SUPERVISED needs approval: it cannot be judged in full, because its program "
        "is known only when it runs; the rule 'no rm' might deny it."
    )


@pytest.mark.parametrize(
    ("command", "action", "why"),
    [
        (["ls"], "shell", "no text called 'command'"),
        ("ls\0", "shell", "NUL"),
        ("ls", "refund", "only shell, read and write"),
    ],
)
def test_details_of_another_shape_ask(command, action, why):
    assert why in judged(command, action).reason


def test_the_work_for_all_parts_is_bounded(monkeypatch):
    monkeypatch.setattr(parts, "MOST_FOR_ALL_PARTS", 10_000)
    assert judged("ls").allowed
    assert "too many parts" in judged(";".join(f"ls {n}" for n in range(100))).reason


def test_the_answer_says_where_a_rule_matched():
    command = "ls && git push origin | ls"
    spans = {rule.name: found for rule, found in judged(command).spans.items()}
    assert [command[slice(*span)] for span in spans["push"]] == ["git push origin"]


def test_a_budget_is_charged_once_for_a_call_and_a_mistaken_field_asks():
    rule = "rules: [{name: a, action: shell, then: allow, when: %s, budget: {%s, seconds: 9}}]"
    counted = read_rulebook(rule % ("command.known", "limit: 1"))
    mistaken = read_rulebook(rule % ("command.nown", "limit: 1"))
    summed = read_rulebook(rule % ("command.known", "limit: 1, sum: size(command.args)"))

    assert list(judged("a; b", rules=counted).spends.values()) == [1]
    assert "'nown' is missing" in judged("a", rules=mistaken).reason
    assert "sum cannot read `command`" in judged("a", rules=summed).reason
