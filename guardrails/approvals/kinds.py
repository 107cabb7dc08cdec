"""What the queue needs to know of a kind of request.

A subclass with a `name` registers itself. Each app's `requests.py` is imported at the start.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from guardrails.approvals.models import Approval
from guardrails.ledger.writing import Recorder


class Kind(ABC):
    name: ClassVar[str]
    related: ClassVar[tuple[str, ...]] = ()  # what `required_approvals` reads, for select_related

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            register(cls())

    def required_approvals(self, approval: Approval) -> int:
        """Asked at each approval, so that a tightened policy binds requests already waiting."""
        return approval.agent.required_approvals

    def rule_teams(self, approval: Approval) -> Mapping[str, int] | None:
        """The teams that rules ask now, and for how many approvals. None if nothing asks now."""
        return {}

    def rebuild(self, approval: Approval) -> dict[str, Any]:
        """The fields of the request, read again from the rows that `take_effect` will act on.

        Approving is refused if they give another digest. Leave out what is only wording. The
        default suits only a kind that acts on nothing but its stored request.
        """
        return dict(approval.request)

    def approval_data(self, approval: Approval) -> dict[str, Any]:
        """More data for the event `approval.approved`."""
        return {}

    @abstractmethod
    def staleness(self, approval: Approval) -> str | None:
        """Why the request can no longer be granted, if its facts have changed."""

    @abstractmethod
    def take_effect(self, approval: Approval, record: Recorder) -> None:
        """Do what was approved, in the same commit as the approval."""

    def refused(self, approval: Approval, record: Recorder) -> None:  # noqa: B027 (optional)
        """React to the request ending in any other way."""

    def shown_status(self, approval: Approval) -> str:
        """The status as a person is told it."""
        return approval.status


_kinds: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    _kinds[kind.name] = kind


def kind_of(approval: Approval) -> Kind:
    return _kinds[approval.kind]


def related_paths() -> list[str]:
    return [path for kind in _kinds.values() for path in kind.related]
