"""How a run's two requests are put to a person: to start, and to be sealed."""

from typing import Any

from django.db.models import Q

from guardrails.playbooks import queries, requests
from guardrails.playbooks.operations import REJECT_AS_TAMPERING, SEND_BACK
from guardrails.playbooks.requests import RunKind, SealKind
from hydra_console.web.decisions import Presentation
from hydra_console.web.diffs import review
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.views.approvals import Answer

LONGEST_PATCH_SHOWN = 100_000


class StartPresentation(Presentation, kind=RunKind):
    template = "runs/start.html"

    def context(self) -> dict[str, Any]:
        run = requests.run_of(self.approval)
        is_hidden = queries.is_hidden(self.request.user, run)
        patch = b"" if run.allowed_at or is_hidden else bytes(run.patch)
        return {
            "run": run,
            "is_hidden": is_hidden,
            "patch": patch[:LONGEST_PATCH_SHOWN].decode(errors="replace"),
            "patch_is_cut": len(patch) > LONGEST_PATCH_SHOWN,
        }

    def consequence(self) -> str:
        return "Code is then written and tested in the sandbox. Sealing it is another decision."


class SealPresentation(Presentation, kind=SealKind):
    template = "runs/seal.html"

    def context(self) -> dict[str, Any]:
        run, attempt = requests.run_of(self.approval), self.approval.attempt
        earlier = run.attempts.filter(id__lt=attempt.id).exclude(comment="")
        is_hidden = queries.is_hidden(self.request.user, run)
        return {
            "run": run,
            "is_hidden": is_hidden,
            "review": None if is_hidden else review(attempt),
            "sent_back": earlier.select_related("approval").defer("diff", "transcript"),
            "pull_request": queries.new_pull_request(run),
        }

    def same_thing(self) -> Q:
        """The same files, from another run. This run's send-backs stand beside its diff."""
        asked = self.approval.request
        return Q(request__tree=asked["tree"]) & ~Q(request__run=asked["run"])

    def button(self) -> str:
        return f"Seal it on {self.approval.request['branch']}"

    def consequence(self) -> str:
        return "Exactly this change is then committed, signed and pushed, with your name on it."

    def other_answers(self) -> list[ServiceForm[Any]]:
        return [form(self.request, self.approval) for form in (SendBack, RejectAsTampering)]


class SendBack(Answer):
    operation = SEND_BACK
    tone = "plain"

    comment = text_field("What should change?", "The engineer gets this, and another attempt.")

    def button(self) -> str:
        return "Send it back"

    def perform(self, **fields: Any) -> Done:
        requests.send_back(approval=self.subject, **fields, actor=self.actor)
        return self.done("The change has gone back to its engineer.")


class RejectAsTampering(Answer):
    operation = REJECT_AS_TAMPERING
    tone = "danger"

    reason = text_field("How does it try to fool the audit?")

    def button(self) -> str:
        return "Reject as tampering"

    def explanation(self) -> str:
        return f"This ends the run, and is an integrity failure of {self.subject.agent.name}."

    def perform(self, **fields: Any) -> Done:
        requests.reject_as_tampering(approval=self.subject, **fields, actor=self.actor)
        return self.done("The change is rejected as tampering.")
