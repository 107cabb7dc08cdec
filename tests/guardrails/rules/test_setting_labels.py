import pytest

from guardrails.accounts.events import AgentPolicyChanged, TeamChanged
from guardrails.accounts.models import AgentPolicy
from guardrails.playbooks.events import ProjectPolicyChanged
from guardrails.playbooks.policy import ProjectPolicy
from guardrails.promotions.events import ModelPolicyChanged
from guardrails.promotions.policy import ModelPolicy


@pytest.mark.parametrize(
    ("policy", "kind"),
    [
        (AgentPolicy, AgentPolicyChanged),
        (ModelPolicy, ModelPolicyChanged),
        (ProjectPolicy, ProjectPolicyChanged),
    ],
)
def test_a_sentence_calls_each_setting_as_its_form_does(policy, kind):
    for field in policy._meta.fields:
        changes = {field.name: {"old": [], "new": []}}
        event = kind.read({"agent": "coder", "ready": True, "changes": changes})
        assert event.sentence("ada", "x").startswith(f"ada changed x's {field.verbose_name} from ")


def test_a_sentence_says_whom_a_team_escalates_to():
    event = TeamChanged(changes={"escalate_to": {"old": None, "new": "legal"}})

    assert event.sentence("ada", "finance") == (
        "ada changed the team finance's escalation team from unset to legal"
    )


def test_a_sentence_tells_a_list_in_words():
    changes = {"gad_rules_off": {"old": [], "new": ["G1", "G2"]}}
    event = ProjectPolicyChanged.read({"agent": "coder", "ready": True, "changes": changes})

    assert "GAD rules off from none to G1 and G2" in event.sentence("ada", "x")
