"""A digit classifier's last four days, from what the models of `examples/digits` really scored."""

import json
from datetime import timedelta
from importlib.resources import files

from django.utils import timezone

from guardrails.accounts.machines import register_agent, register_monitor
from guardrails.accounts.models import Person
from guardrails.approvals.models import Approval
from guardrails.approvals.services import approve
from guardrails.autonomy import gate
from guardrails.autonomy.levels import set_action_minimum
from guardrails.promotions.evaluations import evaluate
from guardrails.promotions.readings import Report, report_readings
from guardrails.promotions.registry import register_model
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.numbers import mean
from hydra_console.demo.policies import LONG_EXPIRY

HOURS = 96


def play(admin: Person) -> None:
    scene = _Scene(admin)
    scene.serve("healthy", hours=24)
    scene.propose("v2")  # loses
    scene.approve(scene.propose("v3"), "Better in every window.")
    scene.serve("healthy", hours=21)
    scene.serve("corrupted", hours=3)  # v3 collapses, and is rolled back
    scene.serve("corrupted", hours=12)  # v1 copes
    scene.approve(scene.propose("v4"), "It does not scale the border pixels, as v3 did.")
    scene.serve("healthy", hours=36)
    scene.ask_to_deploy()
    scene.propose("v5")  # waits for the visitor


class _Scene:
    def __init__(self, admin: Person) -> None:
        recording = json.loads(files("hydra_console.demo").joinpath("digits.json").read_text())
        self.versions, self.windows = recording["versions"], recording["windows"]
        self.admin = admin
        self.clock = timezone.now() - timedelta(hours=HOURS)
        self.agent, _ = register_agent(
            name="digits-trainer",
            level=AutonomyLevel.SEMI_AUTO,
            policy=LONG_EXPIRY,
            actor=admin,
        )
        self.monitor, _ = register_monitor(name="live-accuracy", actor=admin)
        self.model = register_model(
            name="digits",
            agent=self.agent,
            champion="v1",
            baseline=mean(self.versions["v1"]["scores"]),
            actor=admin,
        )

    @property
    def champion(self) -> str:
        self.model.refresh_from_db()
        return self.model.reign.version

    def propose(self, candidate: str) -> Approval | None:
        version = self.versions[candidate]
        details = {"model": self.model.name, "train": candidate, "method": version["method"]}
        gate.ask(action="experiment", details=details, actor=self.agent)
        return evaluate(
            model=self.model,
            candidate=candidate,
            champion=self.champion,
            candidate_scores=version["scores"],
            champion_scores=self.versions[self.champion]["scores"],
            windows=self.windows,
            actor=self.agent,
        ).approval

    def approve(self, approval: Approval | None, comment: str) -> None:
        assert approval is not None, "The recording no longer has this candidate winning."
        approve(approval=approval, digest=approval.digest, comment=comment, actor=self.admin)

    def serve(self, condition: str, *, hours: int) -> None:
        """Report the champion's readings on healthy or corrupted input, one an hour."""
        champion, reports = self.champion, []
        for value in self.versions[champion][condition][:hours]:
            self.clock += timedelta(hours=1)
            reports.append(Report(value, at=self.clock, version=champion))
        report_readings(model=self.model, reports=reports, actor=self.monitor)

    def ask_to_deploy(self) -> None:
        set_action_minimum(agent=self.agent, action="deploy", minimum=None, actor=self.admin)
        details = {
            "model": self.model.name,
            "version": self.champion,
            "to": "production",
        }
        gate.ask(action="deploy", details=details, actor=self.agent)
