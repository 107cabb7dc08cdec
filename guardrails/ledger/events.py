from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from guardrails.rules.events import EventData
from guardrails.rules.verifying import KEY_ROTATED, STARTED

HALTED = "system.halted"  # the app that records it declares it


class LedgerStarted(EventData, kind=STARTED):
    public_key: str

    def sentence(self, actor: str, subject: str) -> str:
        return "The ledger began, with its first signing key"


class LedgerKeyRotated(EventData, kind=KEY_ROTATED):
    old: str
    new: str
    public_key: str
    proof: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} changed the ledger's signing key from {self.old} to {self.new}"


class FaultFound(EventData, kind="ledger.fault_found"):
    reason: str
    faults: Sequence[Mapping[str, Any]] = ()

    def sentence(self, actor: str, subject: str) -> str:
        return f"The ledger failed verification. {self.reason}"


class FaultAcknowledged(EventData, kind="ledger.fault_acknowledged"):
    found: int
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} acknowledged the fault of event {self.found}: {self.reason}"


class FaultCleared(EventData, kind="ledger.fault_cleared"):
    reason: str
    faults: Sequence[Mapping[str, Any]]

    def sentence(self, actor: str, subject: str) -> str:
        return f"Verification no longer finds this fault: {self.reason}"


class StateRecorded(EventData, kind="ledger.state_recorded"):
    rows: Mapping[str, Mapping[str, Any]]  # for each row, as "table key", the values
    completes: Sequence[str]  # the tables whose rows are now all in the ledger

    def sentence(self, actor: str, subject: str) -> str:
        return "After an upgrade, the console recorded stored values that older events leave out"


class WitnessAdded(EventData, kind="ledger.witness_added"):
    key_id: str
    public_key: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} began to witness the ledger, with the key {self.key_id}"


class ClockJumped(EventData, kind="system.clock_jumped"):
    seconds: int  # negative if it was set back

    def sentence(self, actor: str, subject: str) -> str:
        way = "back" if self.seconds < 0 else "ahead"
        return f"The server's clock jumped {way} by {timedelta(seconds=abs(self.seconds))}"


class DemoStarted(EventData, kind="demo.started"):
    def sentence(self, actor: str, subject: str) -> str:
        return "The demo began"
