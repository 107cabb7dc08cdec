"""One tool call of a session, put through the gate: ask, wait a while for a person, claim.

Unlike a guard, this leaves a request open when the time runs out. The console gives the same
request to the session's next try, so the model can simply make its call again.
"""

import contextlib
import hashlib
import json
import time
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

from hydra_client.errors import (
    DeniedError,
    HydraError,
    RefusedError,
    StillWaitingError,
    UnavailableError,
)
from hydra_client.transport import Reply, Transport

LONGEST_HOLD = 8.0  # seconds for which the console may hold one answer; less than the time-out


class Question(NamedTuple):
    action: str
    details: dict[str, Any]


class ToolCall:
    """A call may need several questions, such as one for each file. It runs only if all pass.

    Two processes that are given the same `call_id` get one answer between them.
    """

    def __init__(
        self, http: Transport, session: str, *, call_id: str = "", amendable: bool = False
    ) -> None:
        self._http = http
        self._session = session
        self._call_id = call_id
        self._offers = {"amendable": True} if amendable else {}
        self.amended = False
        self.comments: list[str] = []  # of the approvers
        self.left_waiting = ""  # the request that was still open when the time ran out

    def obtain(
        self, questions: Sequence[Question], wait: float
    ) -> Generator[float, None, list[dict[str, Any]]]:
        """Yields pauses, as `waiting.finish` expects, and returns the details to act on."""
        deadline = time.monotonic() + wait
        answers: list[dict[str, Any]] = []
        try:
            for question in questions:
                answers.append(self.ask(question))
            # Claim nothing until all is approved, or a later time-out would waste an approval.
            for answer in answers:
                if answer["status"] == "pending":
                    yield from self._await_approval(answer["approval"], deadline)
        except (DeniedError, GeneratorExit):  # Closing the generator gives the call up.
            for answer in answers:
                self.withdraw(answer)
            raise
        return [
            question.details if answer["status"] == "allowed" else self._claim(answer, question)
            for question, answer in zip(questions, answers, strict=True)
        ]

    def ask(self, question: Question) -> dict[str, Any]:
        """The gate's answer, whose status is `allowed` or else `pending`."""
        body = {**question._asdict(), "session": self._session, **self._offers}
        try:
            answer = self._post("actions", body)
        except RefusedError as refusal:
            if refusal.code == "denied":
                raise DeniedError(str(refusal)) from refusal
            raise
        status = answer.get("status")
        if status == "allowed" and answer.get("allowed") is True:
            return answer
        if status in ("pending", "approved") and answer.get("approval") and answer.get("id"):
            return {**answer, "status": "pending"}
        raise UnavailableError(f"{self._http.url} answered, but not as a Hydra Console does.")

    def withdraw(self, answer: dict[str, Any]) -> None:
        """Spare people a request that nobody waits for. If this fails, it expires by itself."""
        if answer["status"] == "pending":
            with contextlib.suppress(HydraError):
                self._http.post(f"approvals/{answer['approval']}/withdraw", {})

    def refuse_if_rejected(self, approval: str) -> None:
        """For a request that an earlier try left waiting. Asking anew would lose its reason."""
        request = self._http.get(f"approvals/{approval}").body
        if request.get("status") == "rejected":
            raise _ended(request)

    def _await_approval(self, approval: str, deadline: float) -> Generator[float, None, None]:
        from hydra_client.waiting import poll  # slow to import, and most calls never wait

        def fetch(**query: float) -> Reply:
            reply = self._http.get(f"approvals/{approval}", **query)
            seen.update(reply.body)
            return reply

        seen: dict[str, Any] = {}
        left = max(deadline - time.monotonic(), 0)
        try:
            yield from poll(fetch, during={"pending"}, timeout=left, hold=LONGEST_HOLD)
        except StillWaitingError:
            self.left_waiting = approval
            raise StillWaitingError(
                f"This call is still waiting for a person at {seen.get('url')}: make the same call "
                "again to go on waiting. Do not try to get the same result in another way."
            ) from None
        if seen.get("status") != "approved":
            raise _ended(seen)

    def _claim(self, answer: dict[str, Any], question: Question) -> dict[str, Any]:
        claimed = self._post(f"actions/{answer['id']}/claim", {"details": question.details})
        details = claimed.get("details") if self._offers else question.details
        if claimed.get("allowed") is not True or not isinstance(details, dict):
            raise UnavailableError("The console did not confirm the approval. Make the call again.")
        self.amended |= claimed.get("amended") is True
        self.comments += claimed.get("comments") or []
        return details

    def _post(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        same_call = json.dumps([self._session, self._call_id, route, body], sort_keys=True)
        key = hashlib.sha256(same_call.encode()).hexdigest() if self._call_id else ""
        return self._http.post(route, body, key=key).body


def _ended(request: dict[str, Any]) -> DeniedError:
    status, reason = request.get("status"), request.get("reason")
    return DeniedError(f"The request is {status}" + (f": {reason}" if reason else "."))
