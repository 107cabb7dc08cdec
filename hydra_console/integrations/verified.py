from guardrails.ledger.replay import Entry, Rows, new_values, replays
from guardrails.ledger.tables import Table
from hydra_console.integrations import events
from hydra_console.integrations.models import Channel, Link, Registry

Table(
    Channel,
    key="name",
    fingerprinted=["recipients", "origin", "encrypted_url", "encrypted_secret"],
    exempt=["created_at", "failures", "problem", "failing_since", "retry_at", "delivered_at"],
)
Table(Registry, key="name", fingerprinted=["encrypted_authorization"], exempt=["created_at"])
Table(
    Link,
    key="model",
    exempt=[
        *("applied", "found", "checked_at", "drifted", "fingerprints", "in_doubt"),
        *("due_at", "failures", "problem"),
    ],
)


@replays
def _channel_added(event: Entry[events.ChannelAdded], rows: Rows) -> None:
    choices = event.quote("kind", "events", "agents", "enabled", "titles", "team")
    rows.add(Channel, event.name, **choices)


@replays
def _channel_changed(event: Entry[events.ChannelChanged], rows: Rows) -> None:
    rows.change(Channel, event.name, **new_values(event.data.changes))


@replays
def _channel_failing(event: Entry[events.ChannelFailing], rows: Rows) -> None:
    rows.change(Channel, event.name, enabled=not event.data.switched_off)


@replays
def _channel_removed(event: Entry[events.ChannelRemoved], rows: Rows) -> None:
    rows.remove(Channel, event.name)


@replays
def _registry_set(event: Entry[events.RegistryAdded | events.RegistryChanged], rows: Rows) -> None:
    rows.add(Registry, event.name, **event.quote("url", "authentication", "workspace"))


@replays
def _registry_removed(event: Entry[events.RegistryRemoved], rows: Rows) -> None:
    rows.remove(Registry, event.name)


@replays
def _linked(event: Entry[events.ModelLinked], rows: Rows) -> None:
    prefix = "v" if event.data.version.startswith("v") else ""
    alias = event.quote("registry", "registered_model", "alias")
    rows.add(Link, event.name, **alias, prefix=prefix)


@replays
def _unlinked(event: Entry[events.ModelUnlinked], rows: Rows) -> None:
    rows.remove(Link, event.name)
