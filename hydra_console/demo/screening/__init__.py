"""The more accurate model misses more cancers, and loses. `examples/screening` wrote the files."""

from importlib.resources import files

from guardrails.accounts.machines import register_agent
from guardrails.accounts.models import Person
from guardrails.promotions.evaluations import compare_examples, evaluate
from guardrails.promotions.registry import register_model
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.numbers import mean
from hydra_console.spreadsheets.results.joining import join_files
from hydra_console.spreadsheets.results.rows import Wanted


def play(admin: Person) -> None:
    ours, theirs = (files(__name__) / f"{side}.csv" for side in ("candidate", "champion"))
    examples = join_files(ours.read_bytes(), theirs.read_bytes(), Wanted()).examples
    agent, _ = register_agent(name="screening-trainer", level=AutonomyLevel.AUTONOMOUS, actor=admin)
    model = register_model(
        name="screening",
        agent=agent,
        champion="logistic",
        baseline=mean([example["champion"]["accuracy"] for example in examples]),
        policy={"guards": [{"metric": "accuracy", "slice": "malignant", "tolerance": 0.02}]},
        actor=admin,
    )
    evaluate(
        model=model,
        candidate="neighbours",
        champion="logistic",
        comparison=compare_examples(model=model, examples=examples, actor=agent),
        metadata={"method": "The vote of the 9 nearest cases"},
        actor=agent,
    )
