"""Tying a model to an alias in MLflow, and untying it."""

import re
from typing import Any

from django.utils import timezone

from guardrails.accounts.models import Actor
from guardrails.ledger.writing import Recorder, locked
from guardrails.promotions.alarms import clear_alarms
from guardrails.promotions.champions import require_champion
from guardrails.promotions.models import GovernedModel
from guardrails.promotions.registry import register_model
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.text import require_line
from hydra_console.integrations import events
from hydra_console.integrations.access import reread
from hydra_console.integrations.mlflow.client import Client, VersionError
from hydra_console.integrations.mlflow.syncing import ALARMS, number_of, record_about
from hydra_console.integrations.models import Link, Registry
from hydra_console.integrations.operations import LINK_MODEL, REAPPLY_ALIAS, UNLINK_MODEL

ALIAS = "champion"


def import_model(
    *,
    registry: Registry,
    registered_model: str,
    alias: str = ALIAS,
    name: str = "",
    actor: Actor,
    **registration: Any,
) -> Link:
    """Register a model whose champion is the alias's version, and link it."""
    LINK_MODEL.require(actor)
    link = _draft(registry, registered_model, alias)
    version = Client(registry).aliased(link.registered_model, link.alias)
    if version is None:
        raise VersionError(
            f"The alias {link} is not set in MLflow, so there is no champion to import. Set it "
            "there, or register the model here and then link it."
        )
    link.found, link.fingerprints = version.number, {version.number: version.fingerprint}
    with locked():  # both writes, or neither
        link.model = register_model(
            name=name or link.registered_model, champion=version.number, actor=actor, **registration
        )
        with LINK_MODEL.writing(actor, link.model) as record:
            _save(link, record, in_place=True)
    return link


def link_model(
    *,
    model: GovernedModel,
    registry: Registry,
    registered_model: str,
    alias: str = ALIAS,
    move_alias: bool = False,
    actor: Actor,
) -> Link:
    """Link a model that is here already. An alias on another version moves only if asked to."""
    LINK_MODEL.require(actor)
    link, champion = _draft(registry, registered_model, alias), model.reign.version
    link.model, link.prefix = model, "v" if champion.startswith("v") else ""
    client = Client(registry)
    aliased = client.aliased(link.registered_model, link.alias)
    wanted = client.version(link.registered_model, number_of(champion, link))
    if aliased and aliased != wanted and not move_alias:
        raise ConflictError(
            f"{link} is on version {aliased.number}, but the champion of {model} is {champion}. "
            "Linking would change what is served: allow it to move the alias, or choose another.",
            code="alias_elsewhere",
        )
    link.found = aliased.number if aliased else ""
    link.fingerprints = {wanted.number: wanted.fingerprint}
    with LINK_MODEL.writing(actor, link.model) as record:
        model.refresh_from_db()
        require_champion(model, champion)
        _save(link, record, in_place=aliased == wanted)
    return link


def unlink_model(*, link: Link, actor: Actor) -> Link:
    """The alias stays where it is."""
    with UNLINK_MODEL.writing(actor, link.model) as record:
        reread(link)
        record_about(link, record, events.ModelUnlinked)
        clear_alarms(link.model, ALARMS, record)
        link.delete()
    return link


def reapply(*, link: Link, actor: Actor) -> Link:
    """Put the alias on the champion again: after drift, or without waiting for the next retry."""
    with REAPPLY_ALIAS.writing(actor, link.model) as record:
        reread(link)
        link.applied, link.due_at = None, record.now
        link.save()
        record_about(link, record, events.AliasReapplied, version=link.model.reign.version)
    return link


def require_servable(model: GovernedModel, candidate: str) -> None:
    """Nobody should be asked to approve a version that the alias could not be put on."""
    if link := Link.objects.filter(model=model).first():
        try:
            number_of(candidate, link)
        except VersionError as error:
            raise InvalidError(str(error), code=error.code) from None


def _draft(registry: Registry, registered_model: str, alias: str) -> Link:
    alias = require_line(alias, "The alias", longest=255)
    if not re.fullmatch(r"[\w-]+", alias) or re.fullmatch(r"latest|v\d+", alias, re.IGNORECASE):
        raise InvalidError(
            "An alias holds letters, digits, _ and - (no @), and MLflow reserves 'latest' and "
            f"those like 'v3'; {alias!r} will not do."
        )
    name = require_line(registered_model, "The registered model's name", longest=256)
    return Link(registry=registry, registered_model=name, alias=alias, checked_at=timezone.now())


def _save(link: Link, record: Recorder, *, in_place: bool) -> None:
    reread(link.registry)
    if other := Link.objects.filter(model=link.model).first():
        raise ConflictError(f"{link.model} is linked to {other} already. Unlink it first.")
    same = link.registry.links.filter(registered_model=link.registered_model, alias=link.alias)
    if other := same.first():
        raise ConflictError(f"{link} follows the model {other.model} already.")
    link.applied, link.due_at = link.model.reign if in_place else None, record.now
    link.save()
    record_about(
        link, record, events.ModelLinked, version=link.model.reign.version, found=link.found
    )
