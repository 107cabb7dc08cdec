from guardrails.rules.events import Changes, EventData, Fingerprinted
from guardrails.rules.plain_words import named


class ChannelAdded(Fingerprinted, kind="channel.added"):
    kind: str
    destination: str
    events: list[str]
    agents: list[str]
    enabled: bool
    titles: bool = False
    team: str | None = None

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} added the channel {subject} ({self.kind}, to {self.destination})"


class ChannelChanged(Fingerprinted, kind="channel.changed"):
    changes: Changes

    def sentence(self, actor: str, subject: str) -> str:
        settings = [name for name in self.changes if name != "enabled"]
        did = [f"changed the {' and '.join(settings)} of"] if settings else []
        if switch := self.changes.get("enabled"):
            did.append("switched on" if switch["new"] else "switched off")
        return f"{actor} {' and '.join(did)} the channel {subject}"


class ChannelSecretRotated(Fingerprinted, kind="channel.secret_rotated"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} replaced the signing secret of the channel {subject}"


class ChannelRemoved(EventData, kind="channel.removed"):
    destination: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} removed the channel {subject}"


class ChannelFailing(EventData, kind="channel.failing"):
    problem: str
    switched_off: bool

    def sentence(self, actor: str, subject: str) -> str:
        state = "was switched off" if self.switched_off else "is failing"
        return f"The channel {subject} {state}: {self.problem}"


class ChannelRecovered(EventData, kind="channel.recovered"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The channel {subject} works again"


class RegistryAdded(Fingerprinted, kind="registry.added"):
    url: str
    authentication: str
    workspace: str = ""

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} added the MLflow registry {subject}, at {self.url}"


class RegistryChanged(Fingerprinted, kind="registry.changed"):
    url: str
    authentication: str
    workspace: str = ""

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} set new access for the MLflow registry {subject}, at {self.url}"


class RegistryRemoved(EventData, kind="registry.removed"):
    url: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} removed the MLflow registry {subject}"


class LinkEvent(EventData):
    agent: str
    registry: str
    registered_model: str
    alias: str

    @property
    def full_alias(self) -> str:
        return f"{self.registered_model}@{self.alias} in {self.registry}"


class ModelLinked(LinkEvent, kind="mlflow.linked"):
    version: str
    found: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} linked {subject} to {self.full_alias}"


class ModelUnlinked(LinkEvent, kind="mlflow.unlinked"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} unlinked {subject} from {self.full_alias}"


class AliasReapplied(LinkEvent, kind="mlflow.reapplied"):
    version: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} asked to put {self.full_alias} on {named(self.version)} again"


class AliasConfirmed(LinkEvent, kind="mlflow.alias_confirmed"):
    version: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.full_alias} is confirmed on {named(self.version)}, the champion of {subject}"


class LateWriteFound(LinkEvent, kind="mlflow.late_write_found"):
    found: str

    def sentence(self, actor: str, subject: str) -> str:
        put = f"put {self.full_alias} on version {self.found}"
        return f"A late write of the console's own {put}, and is being undone"
