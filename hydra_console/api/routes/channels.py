from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from guardrails.accounts.models import Agent, Team
from guardrails.accounts.roles import PEOPLE
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Boolean, ByName, Input, Integer, Nothing, Output, Text, Time
from hydra_console.api.paging import Paging
from hydra_console.integrations.models import Channel, Delivery
from hydra_console.integrations.notifications import channels, sending
from hydra_console.integrations.operations import MANAGE_CHANNELS, TEST_CHANNEL


class ChannelOut(Output):
    name = Text()
    kind = serializers.ChoiceField(Channel.Kind.values)
    destination = Text(help_text="The recipients, or the URL without its path.")
    events = serializers.ListField(child=Text())
    agents = serializers.ListField(child=ByName(Agent), source="agents.all")
    enabled = Boolean()
    titles = Boolean()
    team = ByName(Team, allow_null=True)
    status = Text(help_text="untried, working, retrying, failing or off.")
    problem = Text()
    failing_since = Time(allow_null=True)
    delivered_at = Time(allow_null=True)


class IssuedChannelOut(ChannelOut):
    secret = Text(required=False, allow_null=True, help_text="A webhook's. Shown only this once.")

    def to_representation(self, issued: channels.Issued) -> dict[str, Any]:
        return {**ChannelOut(issued.channel).data, "secret": issued.secret}


class DeliveryOut(Output):
    id = serializers.UUIDField()
    status = serializers.ChoiceField(Delivery.Status.values)
    summary = Text(help_text="Empty until the first attempt.")
    events = serializers.SerializerMethodField(help_text="Their numbers in the ledger.")
    created_at = Time()
    attempts = Integer()
    attempted_at = Time(allow_null=True)
    outcome = Text(help_text="Of the last attempt.")

    def get_events(self, delivery: Delivery) -> list[int]:
        return [notice.event_id for notice in delivery.notices.all()]


class ChannelChoices(Input):
    url = Text(required=False, help_text="For Slack or a webhook. Never shown again.")
    recipients = serializers.ListField(child=Text(), required=False, help_text="For e-mail.")
    events = serializers.ListField(child=Text(), required=False, help_text="Kinds of event.")
    agents = serializers.ListField(
        child=ByName(Agent), required=False, max_length=1000, help_text="Empty for every agent."
    )
    titles = Boolean(required=False, help_text="Carry titles, which quote an action's details.")
    team = ByName(Team, required=False, allow_null=True, help_text="Hear only what concerns it.")


class ChannelIn(ChannelChoices):
    name = Text()
    kind = Text(help_text="email, slack or webhook.")


class ChannelChange(ChannelChoices):
    enabled = Boolean(required=False)


class ChannelRoute(Route):
    def readable(self, name: str) -> Channel:
        PEOPLE.require(self.actor, "read channels")
        return find(Channel, name=name)


class Channels(Route):
    @endpoint(query=Paging, answer=ChannelOut)
    def get(self) -> QuerySet[Channel]:
        """List notification channels."""
        return PEOPLE.narrow(self.actor, Channel.objects.prefetch_related("agents"))

    @endpoint(
        performs=MANAGE_CHANNELS, body=ChannelIn, answer=IssuedChannelOut, status=201, slow=True
    )
    def post(self, **fields: Any) -> channels.Issued:
        """Add a channel. Without `events`, it hears of whatever needs a person."""
        return channels.add_channel(**fields, actor=self.actor)


class OneChannel(ChannelRoute):
    @endpoint(answer=ChannelOut)
    def get(self, name: str) -> Channel:
        """Read a channel and how it fares."""
        return self.readable(name)

    @endpoint(performs=MANAGE_CHANNELS, body=ChannelChange, answer=ChannelOut, slow=True)
    def post(self, name: str, **fields: Any) -> Channel:
        """Change the fields given, and keep the rest."""
        return channels.change_channel(channel=find(Channel, name=name), **fields, actor=self.actor)


class ChannelTest(Route):
    @endpoint(performs=TEST_CHANNEL, body=Nothing, answer=DeliveryOut, slow=True)
    def post(self, name: str) -> Delivery:
        """Send a test message now. The answer's `status` is `sent` or `failed`."""
        return sending.send_test(channel=find(Channel, name=name), actor=self.actor)


class ChannelSecret(Route):
    @endpoint(performs=MANAGE_CHANNELS, body=Nothing, answer=IssuedChannelOut)
    def post(self, name: str) -> channels.Issued:
        """Replace a webhook's signing secret."""
        return channels.rotate_secret(channel=find(Channel, name=name), actor=self.actor)


class ChannelRemoval(Route):
    @endpoint(performs=MANAGE_CHANNELS, body=Nothing, answer=Nothing)
    def post(self, name: str) -> dict[str, Any]:
        """Remove a channel, with its log and its waiting messages."""
        channels.remove_channel(channel=find(Channel, name=name), actor=self.actor)
        return {}


class Deliveries(ChannelRoute):
    @endpoint(query=Paging, answer=DeliveryOut)
    def get(self, name: str) -> QuerySet[Delivery]:
        """List a channel's messages, newest first."""
        return self.readable(name).deliveries.prefetch_related("notices")
