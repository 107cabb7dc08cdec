"""Messages for programs, signed as Standard Webhooks (standardwebhooks.com) describes."""

import json
import secrets
from base64 import b64encode
from typing import Any

from django.utils import timezone
from standardwebhooks import Webhook

from hydra_console.integrations.credentials import decrypt
from hydra_console.integrations.models import Channel
from hydra_console.integrations.notifications.messages import Item, Message
from hydra_console.integrations.notifications.posting import post

PREFIX = "whsec_"


def new_secret() -> str:
    return PREFIX + b64encode(secrets.token_bytes(32)).decode()


def send(channel: Channel, message: Message) -> str:
    body = json.dumps(payload(message), separators=(",", ":"))
    identity, now = f"msg_{message.id.hex}", timezone.now()
    headers = {
        "webhook-id": identity,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(decrypt(channel.encrypted_secret)).sign(identity, now, body),
    }
    return post(channel, body.encode(), headers)


def payload(message: Message) -> dict[str, Any]:
    """One shape for every type, so that a receiver need only loop over `events`."""
    items = sorted(message.items, key=lambda item: item.event.seq)
    return {
        "type": "test" if message.is_test else items[0].kind if len(items) == 1 else "burst",
        "timestamp": message.at.isoformat(),
        "data": {"text": message.headline, "url": message.url, "events": [*map(_event, items)]},
    }


def _event(item: Item) -> dict[str, Any]:
    event = item.event
    return {
        "seq": event.seq,
        "kind": item.kind,
        "at": event.at.isoformat(),
        "actor": event.actor,
        "subject": event.subject,
        "agent": event.agent or None,
        "text": item.text,
        "url": item.url,
        **({"title": item.title} if item.title else {}),
    }
