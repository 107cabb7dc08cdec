"""How a kind of request is put to a person."""

from typing import Any, ClassVar

from django.db.models import Q

from guardrails.approvals.kinds import Kind
from guardrails.approvals.models import Approval
from hydra_console.web.forms import ServiceForm
from hydra_console.web.pages import Request

_presentations: dict[str, type["Presentation"]] = {}


class Presentation:
    """The decision page's own part for one kind. As it stands, it shows the request's fields."""

    template: ClassVar[str] = "approvals/request.html"  # the evidence, beside the buttons
    # One key or tap decides it, and leads to the next of its kind.
    is_routine: ClassVar[bool] = False

    def __init_subclass__(cls, kind: type[Kind]) -> None:
        _presentations[kind.name] = cls

    def __init__(self, request: Request, approval: Approval) -> None:
        self.request, self.approval = request, approval

    def context(self) -> dict[str, Any]:
        """What the template needs besides `approval`."""
        return {}

    def button(self) -> str:
        """The consequence of approving, such as "Promote v12, replacing v11"."""
        return self.approval.summary

    def consequence(self) -> str:
        """A sentence more on what approving does."""
        return ""

    def same_thing(self) -> Q:
        """Which of the agent's other requests of this kind asked for the same."""
        return Q(summary=self.approval.summary)

    def other_answers(self) -> list[ServiceForm[Any]]:
        """Forms to offer besides approving and rejecting."""
        return []


def presentation_of(request: Request, approval: Approval) -> Presentation:
    return _presentations.get(approval.kind, Presentation)(request, approval)
