from typing import Any

from rest_framework import serializers

from guardrails.accounts.models import Agent
from guardrails.autonomy import sessions
from guardrails.autonomy.models import SessionStop
from guardrails.autonomy.operations import STOP_SESSION
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Output, Reason, Text, Time, Who


class SessionStopIn(Reason):
    session = Text()


class SessionStopOut(Output):
    agent = Text(source="agent.name")
    session = Text()
    reason = Text()
    stopped_by = Who(source="by")
    stopped_at = Time(source="at")
    calls = serializers.SerializerMethodField(help_text="So far. If 0, check the session's name.")

    def get_calls(self, stop: SessionStop) -> int:
        return stop.agent.actions.filter(session=stop.session).count()


class StopSession(Route):
    @endpoint(performs=STOP_SESSION, body=SessionStopIn, answer=SessionStopOut)
    def post(self, name: str, **fields: Any) -> SessionStop:
        """Stop one session for good: its requests go stale, and its later calls are denied."""
        return sessions.stop_session(agent=find(Agent, name=name), **fields, actor=self.actor)
