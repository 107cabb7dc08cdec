"""All that an agent or a monitor asks of the console."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import Any, NotRequired, ParamSpec, TypedDict, TypeVar
from urllib.parse import quote

from hydra_client.answers import (
    Agent,
    Approval,
    Chat,
    Constitution,
    Created,
    Decision,
    Evaluation,
    Halt,
    Id,
    Model,
    Page,
    Replay,
    Report,
    Rulebook,
    Run,
    Triggers,
)
from hydra_client.details import Details, snapshot
from hydra_client.errors import DeniedError, RefusedError
from hydra_client.guard import Guard, ReadDetails, decorate
from hydra_client.transport import Transport, form_data, present
from hydra_client.waiting import Wait, finish, poll

P = ParamSpec("P")
R = TypeVar("R")


class Reading(TypedDict):
    value: float
    id: NotRequired[str]
    at: NotRequired[datetime]
    version: NotRequired[str]


class Client:
    """One agent's or monitor's client of a console. Threads can share it.

    `url` and `token` default to HYDRA_URL and HYDRA_TOKEN. `timeout` bounds each try of a
    request, in seconds, and `retries` is how many more tries follow a transient failure.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 10,
        retries: int = 2,
    ) -> None:
        self._http = Transport(
            (os.environ.get("HYDRA_URL", "") if url is None else url).strip(),
            (os.environ.get("HYDRA_TOKEN", "") if token is None else token).strip(),
            timeout=timeout,
            retries=retries,
        )

    # Actions

    def guard(
        self,
        action: str,
        details: Details | ReadDetails | None = None,
        *,
        timeout: float | None = None,
        session: str | None = None,
        amendable: bool = False,
    ) -> Guard:
        """A block that runs only if the action is allowed, or approved within `timeout` seconds.

        With `amendable`, an approver may change the details: act on the decision's `details`.
        """
        return Guard(self, action, details, timeout, session=session, amendable=amendable)

    def guarded(
        self,
        action: str,
        details: Callable[..., Details] | None = None,
        *,
        timeout: float | None = None,
        session: str | None = None,
        amendable: bool = False,
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Guard every call. People see its arguments, or what `details` makes of them.

        With `amendable`, the function is called with the arguments that were approved.
        """
        options = present(session=session, amendable=amendable or None)
        guard = partial(self.guard, action, timeout=timeout, **options)
        return lambda function: decorate(function, guard, details)

    def ask(
        self,
        action: str,
        details: Details | None = None,
        *,
        session: str | None = None,
        amendable: bool = False,
    ) -> Decision:
        """The gate's answer, without waiting. A denial is an answer, not an error."""
        try:
            answer = self._post(
                "actions",
                action=action,
                details=snapshot(details),
                session=session,
                amendable=amendable or None,
            )
        except RefusedError as refusal:
            if refusal.problem.get("allowed") is not False:
                raise
            answer = {**refusal.problem, "status": "denied"}
        return Decision.parse(answer)

    def claim(self, action_id: Id, details: Details | None = None) -> Decision:
        """Use an approval, once. Other details than were asked for are an integrity failure."""
        route = _route("actions", action_id, "claim")
        decision = Decision.parse(self._post(route, details=snapshot(details)))
        if not decision.allowed:
            raise DeniedError(decision.reason)
        return decision

    # Approvals

    def approval(self, approval_id: Id) -> Approval:
        return Approval.parse(self._get("approvals", approval_id))

    def wait_for_approval(self, approval_id: Id, *, timeout: float | None = None) -> Approval:
        """The request once it has ended, in whatever way: look at its `status`."""
        return finish(self._await_decision(approval_id, timeout))

    def withdraw(self, approval_id: Id) -> Approval:
        return Approval.parse(self._post(_route("approvals", approval_id, "withdraw")))

    def _await_decision(self, approval_id: Id, timeout: float | None) -> Wait[Approval]:
        fetch = partial(self._http.get, _route("approvals", approval_id))
        hold = self._http.longest_hold
        reply = yield from poll(fetch, during={"pending"}, timeout=timeout, hold=hold)
        return Approval.parse(reply.body)

    # Models

    def model(self, name: str) -> Model:
        return Model.parse(self._get("models", name))

    def evaluate(
        self,
        model: str,
        *,
        candidate: str,
        champion: str,
        candidate_scores: Iterable[float],
        champion_scores: Iterable[float],
        windows: Iterable[Mapping[str, Any]] | None = None,
        digest: str | None = None,
    ) -> Evaluation:
        """Propose a candidate, with its and the champion's scores on the same windows."""
        answer = self._post(
            _route("models", model, "evaluations"),
            candidate=candidate,
            champion=champion,
            candidate_scores=list(candidate_scores),
            champion_scores=list(champion_scores),
            windows=None if windows is None else [dict(window) for window in windows],
            digest=digest,
        )
        return Evaluation.parse(answer)

    def evaluate_csv(
        self,
        model: str,
        csv: bytes,
        *,
        candidate: str,
        champion: str,
        digest: str | None = None,
        candidate_column: str | None = None,
        champion_column: str | None = None,
        series: Iterable[str] = (),
        rows: str | None = None,
    ) -> Evaluation:
        """The same, from the bytes of a CSV file. The answer's `file` says what was read."""
        route = _route("models", model, "evaluations")
        reply = self._http.upload(
            route,
            csv,
            "text/csv",
            candidate=candidate,
            champion=champion,
            digest=digest,
            candidate_column=candidate_column,
            champion_column=champion_column,
            series=list(series),
            rows=rows,
        )
        return Evaluation.parse(reply.body)

    def evaluate_examples(
        self,
        model: str,
        examples: Iterable[Mapping[str, Any]],
        *,
        candidate: str,
        champion: str,
        digest: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Evaluation:
        """Each example has `id`, `candidate` and `champion`, and perhaps `slice` and `group`."""
        answer = self._post(
            _route("models", model, "evaluations"),
            candidate=candidate,
            champion=champion,
            examples=[dict(example) for example in examples],
            digest=digest,
            metadata=None if metadata is None else dict(metadata),
        )
        return Evaluation.parse(answer)

    def compare(
        self,
        model: str,
        candidate_file: bytes,
        champion_file: bytes,
        *,
        candidate: str,
        champion: str,
        digest: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        id_field: str | None = None,
        slice_field: str | None = None,
        group_field: str | None = None,
        metrics: Iterable[str] = (),
    ) -> Evaluation:
        """The same, from each version's file of results: CSV, JSON Lines, or a log of Inspect."""
        fields = present(
            candidate=candidate,
            champion=champion,
            digest=digest,
            metadata=None if metadata is None else json.dumps(dict(metadata)),
            id_field=id_field,
            slice_field=slice_field,
            group_field=group_field,
        )
        body, content_type = form_data(
            [*fields.items(), *(("metrics", metric) for metric in metrics)],
            {"candidate_file": candidate_file, "champion_file": champion_file},
        )
        route = _route("models", model, "comparisons")
        return Evaluation.parse(self._http.upload(route, body, content_type).body)

    def evaluation(self, evaluation_id: Id) -> Evaluation:
        return Evaluation.parse(self._get("evaluations", evaluation_id))

    def report(
        self,
        model: str,
        value: float,
        *,
        id: str | None = None,
        at: datetime | None = None,
        version: str | None = None,
    ) -> Report:
        """One reading of the champion's live fitness."""
        route = _route("models", model, "readings")
        return Report.parse(self._post(route, value=value, id=id, at=at, version=version))

    def report_many(self, model: str, readings: Iterable[Reading]) -> Report:
        """Up to 10,000 readings, oldest first, taken all together or not at all."""
        route = _route("models", model, "readings")
        return Report.parse(self._http.post(route, list(readings)).body)

    def roll_back(self, model: str, reason: str, *, champion: str | None = None) -> Model:
        """Restore the previous champion. Give `champion`, so that two calls roll back once."""
        route = _route("models", model, "rollback")
        return Model.parse(self._post(route, reason=reason, champion=champion))

    # Integrity

    def report_check(
        self,
        agent: str | None,
        *,
        passed: bool,
        kind: str,
        description: str | None = None,
        occurred_at: datetime | None = None,
    ) -> Id:
        """The result of an integrity check on an agent or, with None, on the system."""
        body = present(passed=passed, kind=kind, description=description, occurred_at=occurred_at)
        return Created.parse(self._http.post("integrity/checks", {"agent": agent, **body}).body).id

    def raise_alert(
        self,
        agent: str | None,
        *,
        kind: str,
        description: str | None = None,
        raised_at: datetime | None = None,
    ) -> Id:
        """An anti-success alert: the arrangement only seems to work."""
        body = present(kind=kind, description=description, raised_at=raised_at)
        return Created.parse(self._http.post("integrity/alerts", {"agent": agent, **body}).body).id

    def resolve_alert(self, alert_id: Id, reason: str) -> None:
        self._post(_route("integrity", "alerts", alert_id, "resolve"), reason=reason)

    def evaluate_triggers(self, agent: str | None) -> list[dict[str, Any]]:
        """Have the Conclave's three triggers evaluated now. One result for each."""
        return Triggers.parse(self._http.post("agenda/evaluate", {"agent": agent}).body).results

    # Code changes

    def constitution(self) -> Constitution:
        return Constitution.parse(self._get("constitution"))

    def swear(self, agent: str, sha256: str) -> None:
        """Take the oath on the constitution that has this digest."""
        self._post(_route("agents", agent, "oath"), sha256=sha256)

    def start_run(
        self,
        project: str,
        *,
        intent: str = "implement_feature",
        patch: str | None = None,
        acceptance_tests: Mapping[str, str] | None = None,
        **variables: Any,
    ) -> Run:
        """Start a playbook. `variables` are its own, such as `feature_name`."""
        tests = None if acceptance_tests is None else dict(acceptance_tests)
        answer = self._post(
            "runs", project=project, intent=intent, patch=patch, acceptance_tests=tests, **variables
        )
        return Run.parse(answer)

    def chat(self, message: str, **context: Any) -> Run:
        """Start a run from a plain request. `context` holds `project`, and any variables."""
        return self.run(Chat.parse(self._post("/v1/chat", message=message, context=context)).run)

    def run(self, run_id: Id) -> Run:
        return Run.parse(self._get("runs", run_id))

    def wait_for_run(self, run_id: Id, *, timeout: float | None = None) -> Run:
        """The run once it has ended, or needs a patch or a new oath."""
        route = _route("runs", run_id)
        busy = {"queued", "running", "pending"}
        reply = finish(poll(lambda: self._http.get(route), during=busy, timeout=timeout))
        return Run.parse(reply.body)

    def send_patch(self, run_id: Id, patch: str) -> Run:
        """The next attempt, as a git diff against the base."""
        return Run.parse(self._post(_route("runs", run_id, "patch"), patch=patch))

    def cancel_run(self, run_id: Id, reason: str) -> Run:
        return Run.parse(self._post(_route("runs", run_id, "cancel"), reason=reason))

    # Rulebooks, with a person's token

    def rulebook(self, name: str) -> Rulebook:
        return Rulebook.parse(self._get("rulebooks", name))

    def replay_rulebook(self, name: str, text: str, *, new: bool = False) -> Replay:
        """What `text` would have answered to stored requests. It changes nothing."""
        return Replay.parse(self._post(_route("rulebooks", name, "replay"), text=text, new=new))

    def save_rulebook(self, name: str, text: str, *, replaces: int | None = None) -> Rulebook:
        """With `replaces`, it is refused unless that is still the latest version."""
        return Rulebook.parse(self._post("rulebooks", name=name, text=text, replaces=replaces))

    # The state of things

    def agent(self, name: str) -> Agent:
        return Agent.parse(self._get("agents", name))

    def halt_state(self) -> Halt:
        return Halt.parse(self._get("halt"))

    def events(self, after: int = 0) -> Iterator[dict[str, Any]]:
        """The ledger's signed events after that number, up to the newest."""
        while True:
            # By number rather than by the `next` URL, which could name another host.
            page = Page.parse(self._http.get("events", after=after).body)
            yield from page.results
            if not (page.next and page.results):
                return
            after = page.results[-1]["seq"]

    def _get(self, *route: Id) -> dict[str, Any]:
        return self._http.get(_route(*route)).body

    def _post(self, route: str, /, **fields: Any) -> dict[str, Any]:
        return self._http.post(route, present(**fields)).body


def _route(*parts: Id) -> str:
    return "/".join(quote(str(part), safe="") for part in parts)
