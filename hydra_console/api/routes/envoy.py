from typing import Any

from rest_framework import serializers

from guardrails.playbooks import envoy
from guardrails.playbooks.engine import PlaybookEngine
from guardrails.playbooks.models import Project
from guardrails.playbooks.operations import START_RUN
from guardrails.refusals import InvalidError
from hydra_console.api.endpoints import endpoint
from hydra_console.api.fields import ByName, Input, Output, Text
from hydra_console.api.problems import problem
from hydra_console.api.routes.runs import RunIn, RunRoute
from hydra_console.output import links


class ChatContext(RunIn):
    project = ByName(Project, required=False, help_text="Needed where there are several.")
    intent = None  # type: ignore[assignment]
    feature_name = Text(required=False)


class ChatIn(Input):
    message = Text()
    context = ChatContext(required=False)  # type: ignore[assignment]


class ChatOut(Output):
    intent = Text()
    playbook_id = Text()
    run = serializers.UUIDField()
    status = Text()
    url = Text()


class Chat(RunRoute):
    @endpoint(performs=START_RUN, body=ChatIn, answer=ChatOut, status=202)
    def post(self, message: str, context: dict[str, Any] | None = None) -> Any:
        """Start a run from a plain request. 422 lists the intents that the envoy understands."""
        projects = START_RUN.who.narrow(self.actor, Project.objects.all())
        try:
            fields = envoy.interpret(message, context or {})
        except envoy.NotUnderstoodError as error:
            intents = PlaybookEngine().playbook.intents
            return problem(422, error.code, str(error), intents=intents)
        if "project" not in fields:
            if len(projects) != 1:
                names = ", ".join(project.name for project in projects[:10]) or "none yet"
                raise InvalidError(f"Name the project in context.project. There are: {names}.")
            fields["project"] = projects[0]
        run = self.start(**fields)
        return {
            "intent": run.intent,
            "playbook_id": run.playbook.id,
            "run": run.id,
            "status": run.status,
            "url": links.page_url(run.label),
        }
