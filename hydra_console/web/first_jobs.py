"""What an empty console offers to do first. `tests/journeys/test_first_steps.py` pastes each."""

import shlex
from dataclasses import dataclass

from hydra_console.output.links import base_url
from hydra_console.web.commands import curl

REFUND_RULES = """\
default: ask
rules:
  - name: small refunds
    action: refund
    when: details.amount > 0 && details.amount <= 50
    then: allow
titles: {refund: "Refund ${amount} on {order}"}
"""
REFUND_TOOL = """\
from hydra_client import Client

@Client().guarded("refund")
def refund(order, amount):
    print("Refunded", amount, "on", order, flush=True)

refund("A-1", 20)
refund("A-2", 200)
"""
KEEP_KEY = (
    "python3 -c 'import json, sys; answer = json.load(sys.stdin); "
    """print(answer.get("key") or sys.exit(answer["detail"]))'"""
)


@dataclass(frozen=True)
class Job:
    title: str
    summary: str
    steps: list[tuple[str, str]]  # what a step does, and its lines
    then: str
    needs_token: bool = True


def first_jobs() -> dict[str, Job]:
    """By the last word of each one's address."""
    install = (
        "In a clone of the console, install the client.",
        "python3 -m venv client/.venv && . client/.venv/bin/activate && pip install ./client",
    )
    address = f"HYDRA_URL={shlex.quote(base_url())}"
    as_admin, as_agent = f"{address} HYDRA_TOKEN=$HYDRA_TOKEN", f"{address} HYDRA_TOKEN=$AGENT_KEY"
    scores = {"candidate_scores": [0.93, 0.95, 0.91, 0.94, 0.96], "champion_scores": [0.9] * 5}
    return {
        "coding-agent": Job(
            "Guard a coding agent",
            "Claude Code, Codex and others ask before they delete, deploy or read credentials.",
            [
                install,
                ("Register the agent.", _register("coder", "SEMI_AUTO")),
                (
                    "Make it follow the ready-made rulebook.",
                    curl("rulebooks", {"name": "coding", "preset": "coding-agent"})
                    + f" -o /dev/null -fsS\n{_follow('coder', 'coding')}",
                ),
                (
                    "Install the hook where it runs. For another host, write `codex`, `gemini`, "
                    "`copilot` or `cursor`.",
                    f"{as_agent} hydra-client hook install claude",
                ),
            ],
            "Start the agent from a new shell, which does not hold your token. Ask it to run "
            "`git push --force`, and the call waits in the inbox. A rulebook is no sandbox: an "
            "allowed script can do anything.",
        ),
        "refund-tool": Job(
            "Guard a refund tool",
            "Small refunds go through, and larger ones wait for a person.",
            [
                install,
                ("Register the agent.", _register("support", "SUPERVISED")),
                (
                    "Give it a rulebook that allows refunds of up to 50.",
                    f"{as_admin} hydra-client rulebook apply - --name refunds <<'END'\n"
                    f"{REFUND_RULES}END\n{_follow('support', 'refunds')}",
                ),
                (
                    "Guard the tool, and call it twice.",
                    f"{as_agent} python3 - <<'END'\n{REFUND_TOOL}END",
                ),
            ],
            "The first refund goes through. The second waits in the inbox until you approve it.",
        ),
        "model": Job(
            "Promote a model",
            "A candidate replaces the champion on evidence, and is rolled back if it fails.",
            [
                ("Register the agent that trains it.", _register("trainer", "SUPERVISED")),
                (
                    "Register the model, with its champion and that champion's score.",
                    curl(
                        "models",
                        {"name": "churn", "agent": "trainer", "champion": "v1", "baseline": 0.9},
                    ),
                ),
                (
                    "As the agent, send both versions' scores on five windows of data.",
                    curl(
                        "models/churn/evaluations", {"candidate": "v2", "champion": "v1", **scores}
                    ).replace("$HYDRA_TOKEN", "$AGENT_KEY"),
                ),
            ],
            "The promotion waits in the inbox, with its evidence.",
        ),
        "pull-request": Job(
            "Audit a pull request",
            "Lint and test a change in a sandbox, and catch tests that were made to pass.",
            [
                (
                    "Check out the branch in a Python project whose `.venv` has pytest and its "
                    "dependencies. In a clone of the console, the command is in `.venv/bin`.",
                    "hydra-console audit PATH/TO/PROJECT --base origin/main",
                )
            ],
            "It prints each failure and concern, and stores nothing in the console. New public "
            "names need docstrings, unless you add `--gad-rule-off docstrings`. In CI, add "
            "`--format github`, `gitlab` or `sarif`.",
            needs_token=False,
        ),
    }


def _register(agent: str, level: str) -> str:
    """A line that leaves the new agent's key in `AGENT_KEY`."""
    return f"AGENT_KEY=$({curl('agents', {'name': agent, 'level': level})} -sS | {KEEP_KEY})"


def _follow(agent: str, rulebook: str) -> str:
    return curl(f"agents/{agent}/rulebook", {"rulebook": rulebook}) + " -o /dev/null -fsS"
