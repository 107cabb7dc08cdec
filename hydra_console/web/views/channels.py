from typing import Any, ClassVar

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from guardrails.accounts.models import Agent, Team
from guardrails.ledger.queries import events_about
from hydra_console.integrations.errors import ContactError
from hydra_console.integrations.models import Channel, Delivery
from hydra_console.integrations.notifications import channels, mail, sending, topics
from hydra_console.integrations.operations import MANAGE_CHANNELS, TEST_CHANNEL
from hydra_console.web.editing import EditForm
from hydra_console.web.forms import Done, ServiceForm, secret_field
from hydra_console.web.inbox import Item, Urgency, Waiting
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged
from hydra_console.web.views.teams import team_field
from hydra_console.web.widgets import LongSelectMultiple, Pairs

URL_HINTS = {
    Channel.Kind.SLACK.value: "From the Incoming Webhooks page of a Slack app.",
    Channel.Kind.WEBHOOK.value: "It receives a signed POST for each message.",
}


class ChannelForm(ServiceForm[Channel]):
    operation = MANAGE_CHANNELS

    def add_choices(self, kind: str, *, is_new: bool) -> None:
        """The fields that say where messages go, and of what."""
        if kind == Channel.Kind.EMAIL:
            self.fields["recipients"] = forms.CharField(help_text="Addresses, with commas between.")
        else:
            kept = "It is kept secret." if is_new else "Leave it empty to keep the present one."
            hint = f"{URL_HINTS[kind]} {kept}"
            self.fields["address"] = secret_field("URL", hint, required=is_new)
        self.fields["events"] = forms.MultipleChoiceField(
            label="Send a message when",
            choices=topics.USUAL.items(),
            initial=list(topics.USUAL),
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        self.fields["other_events"] = forms.MultipleChoiceField(
            label="And for these kinds of event",
            choices=[(each, each) for each in topics.all_kinds() if each not in topics.USUAL],
            required=False,
        )
        self.fields["agents"] = agents = forms.ModelMultipleChoiceField(
            Agent.objects.all(),
            label="Only for these agents",
            help_text="Choose none for all. What concerns the whole system is always sent.",
            required=False,
            widget=LongSelectMultiple,
        )
        agents.choices = Pairs(lambda: Agent.objects.values_list("pk", "name"))
        if Team.objects.exists():
            self.fields["team"] = team_field(
                "Only for this team",
                "It hears of the team's agents and of requests that the team is asked. Only a "
                "team's channel carries the titles of an owned agent.",
            )
        self.fields["titles"] = forms.BooleanField(
            label="Put each request's title in its message",
            help_text="A title quotes the details, such as an amount. Erasing cannot recall it.",
            required=False,
        )

    @staticmethod
    def choices(*, other_events: list[str], address: str = "", **fields: Any) -> dict[str, Any]:
        fields["events"] += other_events
        if "recipients" in fields:
            fields["recipients"] = fields["recipients"].replace(";", ",").replace(",", " ").split()
        return {**fields, "url": address}


class AddChannel(ChannelForm):
    kind: ClassVar[Channel.Kind]

    name = forms.CharField(help_text="Such as on-call. It cannot be changed.")

    def prepare(self) -> None:
        self.add_choices(self.kind, is_new=True)

    def perform(self, **fields: Any) -> Done:
        issued = channels.add_channel(kind=self.kind, **self.choices(**fields), actor=self.actor)
        then = "This is its signing secret." if issued.secret else "Send it a test message."
        to = reverse("channel", args=[issued.channel.name])
        return Done(f"The channel is added. {then}", to=to, secret=issued.secret or "")


class AddEmail(AddChannel):
    kind = Channel.Kind.EMAIL

    def button(self) -> str:
        return "Add an e-mail channel"

    def objection(self) -> str | None:
        return super().objection() or (None if mail.is_set_up() else mail.NOT_SET_UP)


class AddSlack(AddChannel):
    kind = Channel.Kind.SLACK

    def button(self) -> str:
        return "Add a Slack channel"


class AddWebhook(AddChannel):
    kind = Channel.Kind.WEBHOOK

    def button(self) -> str:
        return "Add a webhook"


class ChangeChannel(EditForm[Channel], ChannelForm):
    about = Channel

    def prepare(self) -> None:
        channel = self.subject
        self.add_choices(channel.kind, is_new=False)
        self.initial = {
            "recipients": ", ".join(channel.recipients),
            "events": [kind for kind in channel.events if kind in topics.USUAL],
            "other_events": [kind for kind in channel.events if kind not in topics.USUAL],
            "agents": channel.agents.all(),
            "titles": channel.titles,
            "team": channel.team,
        }

    def button(self) -> str:
        return f"Save the channel {self.subject}"

    def perform(self, **fields: Any) -> Done:
        channels.change_channel(channel=self.subject, **self.choices(**fields), actor=self.actor)
        return Done("The channel is saved.", to=reverse("channel", args=[self.subject.name]))


class SwitchChannel(ChannelForm):
    about = Channel
    tone = "plain"

    enabled = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.initial = {"enabled": not self.subject.enabled}

    def button(self) -> str:
        return "Switch it off" if self.subject.enabled else "Switch it on"

    def perform(self, **fields: Any) -> Done:
        channel = channels.change_channel(channel=self.subject, **fields, actor=self.actor)
        return Done(f"The channel is {'on' if channel.enabled else 'off'}.")


class TryChannel(ChannelForm):
    about = Channel
    operation = TEST_CHANNEL

    def button(self) -> str:
        return "Send a test message"

    def perform(self, **fields: Any) -> Done:
        delivery = sending.send_test(channel=self.subject, actor=self.actor)
        if delivery.status != Delivery.Status.SENT:
            raise ContactError(f"The test message failed. {delivery.outcome}")
        return Done(f"The test message was sent. {delivery.outcome}")


class RotateSecret(ChannelForm):
    about = Channel
    tone = "danger"

    def button(self) -> str:
        return "Replace the signing secret"

    def explanation(self) -> str:
        return "The old one ends at once. Messages are retried until the receiver has the new one."

    def perform(self, **fields: Any) -> Done:
        issued = channels.rotate_secret(channel=self.subject, actor=self.actor)
        return Done("This is the new signing secret.", secret=issued.secret or "")


class RemoveChannel(ChannelForm):
    about = Channel
    tone = "danger"

    def button(self) -> str:
        return f"Remove {self.subject}"

    def explanation(self) -> str:
        return "Its delivery log goes with it, and so does any message that still waits."

    def perform(self, **fields: Any) -> Done:
        channels.remove_channel(channel=self.subject, actor=self.actor)
        return Done("The channel is removed.", to=reverse("channels"))


@page
def listing(request: Request) -> HttpResponse:
    context = {
        "channels": Channel.objects.prefetch_related("agents"),
        "additions": [kind(request) for kind in (AddEmail, AddSlack, AddWebhook)],
    }
    return render(request, "channels/list.html", context)


@page
def channel(request: Request, name: str) -> HttpResponse:
    channel = get_object_or_404(Channel, name=name)
    context = {
        "channel": channel,
        "topics": [topics.USUAL.get(kind, kind) for kind in channel.events],
        "deliveries": paged(request, channel.deliveries.all(), size=20),
        "events": events_about(channel).reverse()[:5],
        "test": TryChannel(request, channel),
        "change": ChangeChannel(request, channel),
        "switch": SwitchChannel(request, channel),
        "rotate": RotateSecret(request, channel),
        "remove": RemoveChannel(request, channel),
    }
    return render(request, "channels/channel.html", context)


def failing_channels() -> Waiting:
    return Waiting(Channel.objects.exclude(failing_since=None).order_by("failing_since"), _as_item)


def _as_item(channel: Channel) -> Item:
    assert channel.failing_since is not None
    return Item(
        kind="Channel",
        title=f"Messages to {channel} are not arriving",
        detail=channel.problem,
        url=reverse("channel", args=[channel.name]),
        since=channel.failing_since,
        urgency=Urgency.SOON,
    )
