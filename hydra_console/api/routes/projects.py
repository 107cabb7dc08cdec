from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from guardrails.accounts.models import Agent
from guardrails.accounts.operations import CHANGE_POLICY
from guardrails.accounts.roles import PEOPLE_AND_AGENT
from guardrails.playbooks import projects
from guardrails.playbooks.models import Project
from guardrails.playbooks.operations import CHANGE_PROJECT, REGISTER_PROJECT, TRY_PROJECT
from guardrails.playbooks.policy import ProjectPolicy
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import ByName, Input, Nothing, Output, Text, Time, policy_shape
from hydra_console.api.paging import Paging

Policy = policy_shape(ProjectPolicy)
ENGINEER = "`kind` (patch, command or openai), and that kind's settings."


class ProjectOut(Output):
    name = Text()
    agent = Text(source="agent.name")
    repository = Text(source="shown_repository")
    base = Text()
    python = Text()
    engineer = serializers.DictField()
    policy = Policy(source="*")
    trial = serializers.DictField(help_text="Whether the base is `ready`, and `advice` to heed.")
    tried_at = Time()


class ProjectChange(Input):
    repository = Text(required=False)
    base = Text(required=False, help_text="By default, the branch that HEAD names.")
    python = Text(required=False, help_text="The interpreter that has the dependencies.")
    engineer = serializers.DictField(required=False, help_text=ENGINEER)


class ProjectIn(ProjectChange):
    name = Text()
    agent = ByName(Agent)
    repository = Text(help_text="An absolute path or a URL.")
    engineer = serializers.DictField(help_text=ENGINEER)
    policy = Policy(required=False)


class ProjectFilter(Paging):
    agent = Text(required=False)


class Projects(Route):
    @endpoint(query=ProjectFilter, answer=ProjectOut)
    def get(self, agent: str = "") -> QuerySet[Project]:
        """List projects."""
        rows = PEOPLE_AND_AGENT.narrow(self.actor, Project.objects.select_related("agent"))
        return rows.filter(agent__name__iexact=agent) if agent else rows

    @endpoint(performs=REGISTER_PROJECT, body=ProjectIn, answer=ProjectOut, status=201, slow=True)
    def post(self, **fields: Any) -> Project:
        """Register a repository. This waits for a trial audit of its base."""
        return projects.register_project(**fields, actor=self.actor)


class OneProject(Route):
    @endpoint(answer=ProjectOut)
    def get(self, name: str) -> Project:
        """Read a project, and what its last trial showed."""
        project = find(Project, name=name)
        PEOPLE_AND_AGENT.require(self.actor, "read a project", agent=project.agent)
        return project

    @endpoint(performs=CHANGE_PROJECT, body=ProjectChange, answer=ProjectOut, slow=True)
    def post(self, name: str, **fields: Any) -> Project:
        """Change the fields given, and try the base again."""
        return projects.change_project(project=find(Project, name=name), **fields, actor=self.actor)


class ProjectSettings(Route):
    @endpoint(performs=CHANGE_POLICY, body=Policy, answer=ProjectOut)
    def post(self, name: str, **policy: Any) -> Project:
        """Change the settings given, and keep the rest."""
        project = find(Project, name=name)
        return projects.change_project_policy(project=project, policy=policy, actor=self.actor)


class ProjectTrial(Route):
    @endpoint(performs=TRY_PROJECT, body=Nothing, answer=ProjectOut, slow=True)
    def post(self, name: str) -> Project:
        """Audit the base again."""
        return projects.try_project(project=find(Project, name=name), actor=self.actor)
