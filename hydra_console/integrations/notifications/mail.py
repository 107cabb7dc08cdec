"""Messages by e-mail, through the server that the HYDRA_SMTP_ settings name.

Django's backend is not used because it says nothing when only some recipients are refused.
"""

import smtplib
import socket
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr
from typing import cast

from django.conf import settings

from guardrails.refusals import InvalidError
from hydra_console.integrations import outbound
from hydra_console.integrations.errors import ContactError, MessageRefusedError
from hydra_console.integrations.models import Channel
from hydra_console.integrations.notifications.messages import Message, shorten

PORTS = {"starttls": 587, "tls": 465, "none": 25}
GREETING_SECONDS = 30
# RFC 5321, 4.5.3.2.6. The server has the message by then, so giving up sooner would send it twice.
MESSAGE_SECONDS = 600
LONGEST_SUBJECT = 150
NOT_SET_UP = "No mail server is set. Set HYDRA_SMTP_HOST and HYDRA_MAIL_FROM, and restart."


def is_set_up() -> bool:
    return bool(settings.HYDRA_SMTP_HOST and settings.HYDRA_MAIL_FROM)


def require_set_up() -> None:
    if not is_set_up():
        raise InvalidError(NOT_SET_UP, code="no_mail_server")


def send(channel: Channel, message: Message) -> str:
    if not is_set_up():
        raise ContactError(NOT_SET_UP)
    server = f"The mail server {settings.HYDRA_SMTP_HOST}"
    try:
        refused = _hand_over(_letter(channel, message))
    except smtplib.SMTPRecipientsRefused as error:
        raise ContactError(f"{server} refused {_listed(error.recipients)}.") from None
    except (smtplib.SMTPAuthenticationError, UnicodeEncodeError):
        raise ContactError(f"{server} did not take the user name and password.") from None
    except smtplib.SMTPResponseException as error:
        for_good = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        failure = MessageRefusedError if for_good else ContactError
        raise failure(f"{server} answered {_reply(error.smtp_code, error.smtp_error)}.") from None
    except smtplib.SMTPException as error:
        raise ContactError(f"{server} failed: {error}") from None
    except OSError as error:
        raise ContactError(f"{server} did not answer: {outbound.cause_of(error)}.") from None
    if any(code < 500 for code, _ in refused.values()):
        # The others get it again. That is better than that one of them never does.
        raise MessageRefusedError(f"{server} put off {_listed(refused)}.")
    return f"{server} took it" + (f", but refused {_listed(refused)}." if refused else ".")


def _letter(channel: Channel, message: Message) -> EmailMessage:
    letter = EmailMessage(SMTP.clone(cte_type="7bit"))
    domain = parseaddr(settings.HYDRA_MAIL_FROM)[1].rpartition("@")[2]
    # An agent's "=?utf-8?…?=" would be decoded as an encoded word, and could hide a line break.
    subject = shorten(message.headline, LONGEST_SUBJECT).replace("=?", "= ?")
    letter["Subject"] = f"[Hydra] {subject}"
    letter["From"] = settings.HYDRA_MAIL_FROM
    letter["To"] = ", ".join(channel.recipients)
    letter["Date"] = format_datetime(message.at)
    letter["Message-ID"] = f"<{message.id.hex}@{domain}>"
    letter["Auto-Submitted"] = "auto-generated"
    letter.set_content("\n".join(f"{text}\n{label}: {url}\n" for text, label, url in message.lines))
    return letter


def _hand_over(letter: EmailMessage) -> dict[str, tuple[int, bytes]]:
    security, host = settings.HYDRA_SMTP_SECURITY, settings.HYDRA_SMTP_HOST
    port, patience = settings.HYDRA_SMTP_PORT or PORTS[security], GREETING_SECONDS
    name = socket.gethostname()  # left out, smtplib would look ours up, which can hang
    session = (
        smtplib.SMTP_SSL(host, port, name, timeout=patience, context=ssl.create_default_context())
        if security == "tls"
        else smtplib.SMTP(host, port, name, timeout=patience)
    )
    with closing(session):
        if security == "starttls":
            session.starttls(context=ssl.create_default_context())
        if settings.HYDRA_SMTP_USER:
            session.login(settings.HYDRA_SMTP_USER, settings.HYDRA_SMTP_PASSWORD)
        stream = cast(socket.socket, session.sock)
        stream.settimeout(MESSAGE_SECONDS)
        refused = session.send_message(letter)
        with suppress(OSError):  # it has the message, however it says goodbye
            stream.settimeout(GREETING_SECONDS)
            session.quit()
    return refused


def _listed(refused: Mapping[str, tuple[int, bytes]]) -> str:
    return ", ".join(f"{address} ({_reply(*reply)})" for address, reply in refused.items())


def _reply(code: int, said: bytes | str) -> str:
    text = said.decode(errors="replace") if isinstance(said, bytes) else said
    if settings.HYDRA_SMTP_PASSWORD:
        text = text.replace(settings.HYDRA_SMTP_PASSWORD, "…")
    return f"{code} {shorten(text, 200)}"
