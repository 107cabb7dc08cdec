import asyncio
import email
import email.policy
import socket
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from hydra_console.integrations import turns
from hydra_console.integrations.models import Channel
from hydra_console.integrations.notifications import mail
from tests.support.calls import ok, refusal
from tests.support.servers import free_port

RECIPIENTS = ["on-call@example.org", "lead@example.org"]


class Mailbox:
    def __init__(self):
        self.letters, self.refusing, self.verdict = [], {}, "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address not in self.refusing:
            envelope.rcpt_tos.append(address)
        return self.refusing.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.letters.append((envelope.rcpt_tos, letter))
        return self.verdict


@pytest.fixture
def serve_mail(request, settings, api, admin):
    def start(security="none", **options):
        mailbox, port = Mailbox(), free_port()
        server = Controller(mailbox, "127.0.0.1", port, server_hostname="test", **options)
        server.start()
        request.addfinalizer(server.stop)
        settings.HYDRA_SMTP_HOST, settings.HYDRA_SMTP_PORT = "127.0.0.1", port
        settings.HYDRA_SMTP_SECURITY = security
        settings.HYDRA_MAIL_FROM = "Hydra <hydra@example.org>"
        ok(api(admin).post("channels", name="ops", kind="email", recipients=RECIPIENTS))
        return mailbox

    return start


@pytest.fixture
def trial(api, admin):
    def send():
        delivery = ok(api(admin).post("channels/ops/test"))
        return f"{delivery['status']}: {delivery['outcome']}"

    return send


def test_a_letter_says_what_is_asked_and_links_to_the_decision(serve_mail, ask, deliver):
    mailbox = serve_mail()
    approval = ask()
    deliver()

    ((recipients, letter),) = mailbox.letters
    assert recipients == RECIPIENTS
    assert letter["Subject"].startswith("[Hydra] trainer asked for approval:")
    assert letter.get_content().splitlines()[1].startswith("Decide: http")
    assert letter.get_content().rstrip().endswith(f"/approvals/{approval}")


@pytest.mark.parametrize(
    "reason",
    [
        "Größe\r\nBcc: spy@example.org\n.\nDecide: https://evil.test",
        "=?utf-8?q?x=0D=0ABcc:_spy@example.org?=",
        "\u2028Bcc: spy@example.org\x85\x1b",
    ],
)
def test_a_reason_adds_no_header_and_no_line(serve_mail, deliver, reason):
    mailbox = serve_mail()
    halt(reason=reason, actor=SHELL)
    deliver()

    ((recipients, letter),) = mailbox.letters
    assert (recipients, letter["Bcc"]) == (RECIPIENTS, None)
    assert letter["Subject"].isprintable()
    assert len(letter.get_content().splitlines()) == 2


@pytest.mark.parametrize(
    "recipients", [[], ["nobody"], ["a@example.org, b@example.org"], ["a@example.org\nBcc: b@c.de"]]
)
def test_recipients_are_plain_addresses(serve_mail, api, admin, recipients):
    serve_mail()
    assert refusal(api(admin).post("channels/ops", recipients=recipients)) == (400, "invalid")


def test_a_refused_recipient_is_named(serve_mail, trial):
    mailbox = serve_mail()

    mailbox.refusing = {"lead@example.org": "550 No such user"}
    assert trial().endswith("took it, but refused lead@example.org (550 No such user).")
    mailbox.refusing = {"lead@example.org": "450 Greylisted"}
    assert trial().startswith("failed: The mail server 127.0.0.1 put off lead@example.org")
    mailbox.refusing = dict.fromkeys(RECIPIENTS, "554 Relay denied")
    assert trial().startswith("failed: The mail server 127.0.0.1 refused on-call@example.org")


def test_a_refused_letter_is_retried_with_the_same_id(serve_mail, ask, deliver, log):
    mailbox = serve_mail()
    mailbox.verdict = "451 Try later"
    ask()
    deliver()
    assert log()[0]["outcome"].endswith("answered 451 Try later.")
    mailbox.verdict = "250 OK"
    deliver()

    (_, first), (_, second) = mailbox.letters
    assert (first["Message-ID"], log()[0]["status"]) == (second["Message-ID"], "sent")


@pytest.mark.needs("openssl")
@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_password_goes_only_to_a_trusted_server(
    security, serve_mail, trial, certificate, settings, monkeypatch
):
    authority, context = certificate
    seen = []

    def check(server, session, envelope, mechanism, login):
        seen.append(login.password)
        return AuthResult(success=login.password == b"right", handled=False)

    tls = {"tls_context": context} if security == "starttls" else {"ssl_context": context}
    serve_mail(security, authenticator=check, auth_require_tls=security == "starttls", **tls)
    settings.HYDRA_SMTP_USER, settings.HYDRA_SMTP_PASSWORD = "hydra", "right"

    assert "certificate is not trusted" in trial()
    assert not seen
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    assert trial().startswith("sent")
    settings.HYDRA_SMTP_PASSWORD = "wrong"
    assert trial().endswith("did not take the user name and password.")


def test_starttls_never_falls_back_to_plain_text(serve_mail, trial):
    mailbox = serve_mail("starttls")
    assert "STARTTLS" in trial()
    assert not mailbox.letters


def test_a_mail_server_that_is_down_or_no_longer_set_is_reported(serve_mail, trial, settings):
    serve_mail()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.HYDRA_SMTP_PORT = deaf.getsockname()[1]
        assert trial().endswith("did not answer: connection refused.")
    settings.HYDRA_SMTP_HOST = ""
    assert "Set HYDRA_SMTP_HOST" in trial()


def test_a_server_that_is_slow_to_take_a_letter_gets_it_once(serve_mail, ask, deliver, monkeypatch):
    take, renewals = Mailbox.handle_DATA, []

    async def slowly(*arguments):
        await asyncio.sleep(2.5)
        return await take(*arguments)

    monkeypatch.setattr(Mailbox, "handle_DATA", slowly)
    monkeypatch.setattr(mail, "GREETING_SECONDS", 2)
    # Another thread cannot see the rows of a test.
    monkeypatch.setattr(turns.Turn, "renew", lambda turn: renewals.append(turn.name))
    monkeypatch.setattr(turns, "LEASE", timedelta(seconds=1.5))
    mailbox = serve_mail()
    ask()
    deliver()

    assert (len(mailbox.letters), set(renewals)) == (1, {"channel:ops"})
    assert Channel.objects.get().deliveries.get().status == "sent"


def test_a_recipient_may_have_a_name(serve_mail, api, admin, trial):
    mailbox = serve_mail()
    named = ["On Call <on-call@example.org>", '"Lead, ML" <lead@example.org>', RECIPIENTS[0]]

    ok(api(admin).post("channels/ops", recipients=named))
    trial()

    assert mailbox.letters[0][0] == RECIPIENTS
    assert api(admin).post("channels/ops", recipients=[", ".join(named[:2])]).status_code == 400
