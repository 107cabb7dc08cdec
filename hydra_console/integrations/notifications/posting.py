"""What Slack and webhooks share: a POST, and what its status means."""

import re
from collections.abc import Mapping
from http import HTTPStatus

from hydra_console.integrations import outbound
from hydra_console.integrations.addresses import parse_url
from hydra_console.integrations.credentials import decrypt
from hydra_console.integrations.errors import ContactError, GoneError, MessageRefusedError
from hydra_console.integrations.models import Channel

ANSWER_SECONDS = 30  # Standard Webhooks recommends 15 to 30
MEANINGS: dict[int, type[ContactError]] = {
    HTTPStatus.BAD_REQUEST: MessageRefusedError,
    HTTPStatus.GONE: GoneError,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: MessageRefusedError,
    HTTPStatus.UNPROCESSABLE_ENTITY: MessageRefusedError,
}
# Slack names its cause in the body, as in `channel_is_archived`. No other body is ever quoted.
SLACK_CAUSE = re.compile(rb"[a-z]{1,20}(_[a-z]{1,20}){1,6}")


def post(channel: Channel, body: bytes, headers: Mapping[str, str]) -> str:
    url = parse_url(decrypt(channel.encrypted_url))
    reply = outbound.request("POST", url, headers=headers, body=body, seconds=ANSWER_SECONDS)
    if reply.succeeded:
        return reply.describe(url)
    is_named = channel.kind == Channel.Kind.SLACK and SLACK_CAUSE.fullmatch(reply.body)
    failure = MEANINGS.get(reply.status, ContactError)
    said = reply.describe(url, reply.body.decode() if is_named else "")
    raise failure(said, retry_after=reply.retry_after)
