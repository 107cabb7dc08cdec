"""Adding, changing and removing channels. Only an admin says where messages go."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from guardrails.accounts.models import Actor, Agent, Team
from guardrails.accounts.names import require_free_name
from guardrails.ledger.following import forget_follower
from guardrails.ledger.tables import fingerprints
from guardrails.refusals import ConflictError, InvalidError
from hydra_console.integrations.access import reread
from hydra_console.integrations.addresses import parse_url, resolve
from hydra_console.integrations.credentials import encrypt
from hydra_console.integrations.events import (
    ChannelAdded,
    ChannelChanged,
    ChannelRemoved,
    ChannelSecretRotated,
)
from hydra_console.integrations.models import Channel
from hydra_console.integrations.notifications import mail, outbox, webhooks
from hydra_console.integrations.notifications.topics import USUAL, require_kinds
from hydra_console.integrations.operations import MANAGE_CHANNELS

MOST_CHANNELS = 100
MOST_RECIPIENTS = 50
NAMED_ADDRESS = re.compile(r'\A(?:"[^"\n]*" *|[^<>@\n]*)<([^<>]*)>\Z')  # only the address is kept


@dataclass(frozen=True)
class Issued:
    """A channel with its new signing secret, which is never shown again. Only webhooks have one."""

    channel: Channel
    secret: str | None


def add_channel(
    *,
    name: str,
    kind: str,
    url: str = "",
    recipients: Collection[str] = (),
    events: Collection[str] = USUAL,
    agents: Collection[Agent] = (),
    titles: bool = False,
    team: Team | None = None,
    actor: Actor,
) -> Issued:
    """The channel hears of what happens from now on."""
    MANAGE_CHANNELS.require(actor)
    if kind not in Channel.Kind.values:
        raise InvalidError(f"A channel's kind is one of {', '.join(Channel.Kind.values)}.")
    destination = _destination(kind, url, recipients)
    secret = webhooks.new_secret() if kind == Channel.Kind.WEBHOOK else None
    with MANAGE_CHANNELS.writing(actor) as record:
        if Channel.objects.count() >= MOST_CHANNELS:
            raise ConflictError(f"There are {MOST_CHANNELS} channels already. Remove one first.")
        channel = Channel.objects.create(
            name=require_free_name(Channel, name),
            kind=kind,
            events=require_kinds(events),
            titles=titles,
            team=team,
            encrypted_secret=encrypt(secret) if secret else "",
            **destination,
        )
        channel.agents.set(agents)
        record(
            ChannelAdded,
            channel,
            kind=kind,
            **_choices(channel),
            fingerprints=fingerprints(channel),
        )
        outbox.catch_up(channel, record)
    return Issued(channel, secret)


def change_channel(
    *,
    channel: Channel,
    url: str = "",
    recipients: Collection[str] | None = None,
    events: Collection[str] | None = None,
    agents: Collection[Agent] | None = None,
    enabled: bool | None = None,
    titles: bool | None = None,
    team: Team | EllipsisType | None = ...,
    actor: Actor,
) -> Channel:
    """Change what is given, and keep the rest. Waiting messages go to the new destination."""
    MANAGE_CHANNELS.require(actor)
    is_moved = url.strip() or recipients is not None
    fields = _destination(channel.kind, url, recipients or ()) if is_moved else {}
    with MANAGE_CHANNELS.writing(actor) as record:
        reread(channel)
        outbox.catch_up(channel, record)
        old = _choices(channel)
        if events is not None:
            fields["events"] = require_kinds(events)
        if enabled is not None:
            fields["enabled"] = enabled
        if titles is not None:
            fields["titles"] = titles
        if team is not ...:
            fields["team"] = team
        for field, value in fields.items():
            setattr(channel, field, value)
        if agents is not None:
            channel.agents.set(agents)
        new = _choices(channel)
        changes = {
            name: {"old": old[name], "new": new[name]}
            for name in old
            if old[name] != new[name] or (name == "destination" and "encrypted_url" in fields)
        }
        if "destination" in changes or "enabled" in changes or enabled is False:
            channel.failures, channel.problem = 0, ""
            channel.failing_since = channel.retry_at = channel.delivered_at = None
        channel.save()
        if changes:
            moved = (
                fingerprints(channel, "recipients", "origin", "encrypted_url") if is_moved else {}
            )
            record(ChannelChanged, channel, changes=changes, fingerprints=moved)
    return channel


def rotate_secret(*, channel: Channel, actor: Actor) -> Issued:
    """The old secret signs nothing more. A receiver that still wants it is retried meanwhile."""
    with MANAGE_CHANNELS.writing(actor) as record:
        reread(channel)
        if channel.kind != Channel.Kind.WEBHOOK:
            raise InvalidError("Only a webhook has a signing secret.")
        secret = webhooks.new_secret()
        channel.encrypted_secret = encrypt(secret)
        channel.save()
        record(
            ChannelSecretRotated, channel, fingerprints=fingerprints(channel, "encrypted_secret")
        )
    return Issued(channel, secret)


def remove_channel(*, channel: Channel, actor: Actor) -> None:
    """Its credentials, its log and its waiting messages go with it."""
    with MANAGE_CHANNELS.writing(actor) as record:
        reread(channel)
        record(ChannelRemoved, channel, destination=channel.destination)
        forget_follower(channel.label)
        channel.delete()


def _destination(kind: str, url: str, recipients: Collection[str]) -> dict[str, Any]:
    if kind == Channel.Kind.EMAIL:
        if url:
            raise InvalidError("An e-mail channel takes recipients, and no URL.")
        mail.require_set_up()
        return {"recipients": _addresses(recipients)}
    if recipients:
        raise InvalidError("Only an e-mail channel takes recipients. Give this one a URL.")
    parsed = parse_url(url)
    resolve(parsed)  # again at every message, since a name can be pointed elsewhere
    return {"origin": parsed.origin, "encrypted_url": encrypt(parsed.whole)}


def _addresses(recipients: Collection[str]) -> list[str]:
    addresses = list(dict.fromkeys(NAMED_ADDRESS.sub(r"\1", each.strip()) for each in recipients))
    if not 1 <= len(addresses) <= MOST_RECIPIENTS:
        raise InvalidError(f"Give from 1 to {MOST_RECIPIENTS} recipients, not {len(addresses)}.")
    for address in addresses:
        try:
            validate_email(address)
            is_plain = address.isascii() and '"' not in address and "=?" not in address
        except ValidationError:
            is_plain = False
        if not is_plain:
            raise InvalidError(f"{address!r:.80} is not a plain address like on-call@example.org.")
    return addresses


def _choices(channel: Channel) -> dict[str, Any]:
    return {
        "destination": channel.destination,
        "events": channel.events,
        "agents": [agent.name for agent in channel.agents.all()],
        "enabled": channel.enabled,
        "titles": channel.titles,
        "team": channel.team.name if channel.team else None,
    }
