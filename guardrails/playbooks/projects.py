"""Putting a repository under the console's care, and changing how it is worked on."""

import os
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from guardrails.accounts.models import Actor, Agent
from guardrails.accounts.names import require_free_name
from guardrails.accounts.operations import CHANGE_POLICY
from guardrails.ledger.policies import apply_settings, settings_of
from guardrails.ledger.tables import fingerprints
from guardrails.playbooks import auditing, events
from guardrails.playbooks.definition import AUDIT
from guardrails.playbooks.engine import PlaybookEngine
from guardrails.playbooks.models import Project
from guardrails.playbooks.operations import CHANGE_PROJECT, REGISTER_PROJECT, TRY_PROJECT
from guardrails.playbooks.policy import ProjectPolicy
from guardrails.playbooks.premises import Premises
from guardrails.playbooks.signing import ensure_commit_key
from guardrails.refusals import ConflictError, InvalidError, SetupError
from guardrails.rules.text import require_line
from guardrails.workshop.chronicle.mirror import is_url
from guardrails.workshop.engineers import engineer_from
from guardrails.workshop.interpreter import usual_python

SET_UP = ("repository", "base", "python", "engineer")
TRIAL = ("trial", "trial_id", "tried_at")


def register_project(
    *,
    name: str,
    agent: Agent,
    repository: str,
    engineer: Mapping[str, Any],
    base: str = "",
    python: str = "",
    policy: Mapping[str, Any] | None = None,
    actor: Actor,
) -> Project:
    """Register a project after a trial audit of its base, which says what there is to mend."""
    REGISTER_PROJECT.require(actor, agent)
    project = Project(name=require_free_name(Project, name), agent=agent)
    apply_settings(project, ProjectPolicy, policy or {})
    try:
        _set_up(project, repository=repository, base=base, python=python, engineer=engineer)
        with REGISTER_PROJECT.writing(actor, agent) as record:
            require_free_name(Project, name)
            project.tried_at = record.now
            project.save()
            ensure_commit_key(record)
            policy = settings_of(project, ProjectPolicy)
            record(
                events.ProjectRegistered,
                project,
                **_about(project),
                **_shown(project),
                policy=policy,
                fingerprints=fingerprints(project),
            )
    except Exception:
        shutil.rmtree(Premises(project).folder, ignore_errors=True)
        raise
    return project


def change_project(*, project: Project, actor: Actor, **changes: Any) -> Project:
    """Change any of the repository, base, interpreter and engineer, and try the base again."""
    CHANGE_PROJECT.require(actor, project)
    old = {name: getattr(project, name) for name in SET_UP}
    before = _shown(project)
    if changes.get("repository") == project.shown_repository:
        del changes["repository"]  # the address as it is shown, without its credentials
    _set_up(project, **{**old, **changes})
    changed = [name for name in SET_UP if getattr(project, name) != old[name]]
    with CHANGE_PROJECT.writing(actor, project) as record:
        if {"repository", "base"} & {*changed} and project.runs.open().exists():
            raise ConflictError("Runs are open against the present base. End them first.")
        project.tried_at = record.now
        project.save(update_fields=[*changed, *TRIAL])
        after = _shown(project)
        differences = {name: {"old": before[name], "new": after[name]} for name in changed}
        hashed = ["trial", "trial_id", *(["repository"] if "repository" in changed else [])]
        record(
            events.ProjectChanged,
            project,
            **_about(project),
            changes=differences,
            fingerprints=fingerprints(project, *hashed),
        )
    return project


def change_project_policy(*, project: Project, policy: Mapping[str, Any], actor: Actor) -> Project:
    """Change the settings given, and keep the rest."""
    with CHANGE_POLICY.writing(actor, project) as record:
        project.refresh_from_db()
        if changes := apply_settings(project, ProjectPolicy, policy):
            project.save()
            record(events.ProjectPolicyChanged, project, **_about(project), changes=changes)
    # Whether the base can be fast-forwarded is one of the things that a trial finds out.
    return try_project(project=project, actor=actor) if "fast_forward" in changes else project


def try_project(*, project: Project, actor: Actor) -> Project:
    """Audit the base again, once something has been mended."""
    TRY_PROJECT.require(actor, project)
    project.trial = _trial(Premises(project))
    with TRY_PROJECT.writing(actor, project) as record:
        project.tried_at = record.now
        project.save(update_fields=TRIAL)
        record(
            events.ProjectTried,
            project,
            **_about(project),
            fingerprints=fingerprints(project, "trial", "trial_id"),
        )
    return project


def _set_up(
    project: Project, *, repository: str, base: str, python: str, engineer: Mapping[str, Any]
) -> None:
    engineer_from(engineer)
    project.engineer = dict(engineer)
    project.repository = _repository(repository)
    python = require_line(python, "The interpreter", longest=1024, optional=True)
    project.python = python or usual_python(Path(project.repository))
    premises = Premises(project)
    try:
        project.base = _branch(base) or premises.mirror.default_branch()
        premises.mirror.fetch(project.base)
        project.python = str(premises.interpreter.executable)
    except SetupError as error:
        raise InvalidError(str(error), code=error.code) from error
    project.trial = _trial(premises)


def _trial(premises: Premises) -> dict[str, Any]:
    project, playbook = premises.project, PlaybookEngine().playbook
    project.trial_id = uuid.uuid4()  # drops the cached baselines, since the set-up may differ
    trial: dict[str, Any] = {"ready": False, "tests_passed": 0, "advice": []}
    try:
        trial["commit"] = premises.mirror.fetch(project.base)
        trial["sandbox"] = premises.sandbox.level
        seconds = project.seconds_for(playbook.phase_calling(AUDIT))
        trial |= auditing.try_base(premises, trial["commit"], seconds=seconds).to_dict()
        premises.engineer.check(premises.sandbox)
        if project.fast_forward and premises.mirror.has_checked_out(project.base):
            raise SetupError(
                f"{project.base} is checked out in the repository, so it cannot be fast-forwarded."
                " Use a bare repository, or check out another branch there."
            )
    except SetupError as error:
        trial |= {"ready": False, "advice": [*trial["advice"], str(error)]}
    return trial


def _repository(given: str) -> str:
    repository = require_line(given, "The repository", longest=1024)
    if is_url(repository):
        return repository
    if not os.path.isabs(path := os.path.expanduser(repository)):  # noqa: PTH111, PTH117
        raise InvalidError(f"Give the repository as a URL or an absolute path, not {repository}.")
    return path


def _branch(given: str) -> str:
    branch = require_line(given, "The base branch", optional=True)
    if re.search(r"[ ~^:?*\[\\]|\.\.|@\{", branch):
        raise InvalidError(f"{branch!r} is not the name of a branch.")
    return "" if branch == "HEAD" else branch


def _shown(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in SET_UP} | {
        "repository": project.shown_repository
    }


def _about(project: Project) -> dict[str, Any]:
    return {"agent": project.agent.name, "ready": project.trial["ready"]}
