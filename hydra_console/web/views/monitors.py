from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from guardrails.accounts import machines
from guardrails.accounts.models import Monitor
from guardrails.accounts.operations import REGISTER_MONITOR
from hydra_console.web.commands import curl, first_call
from hydra_console.web.forms import Done, ServiceForm, name_field
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged
from hydra_console.web.views.keys import IssueMonitorKey, keys_of


class RegisterMonitor(ServiceForm[None]):
    operation = REGISTER_MONITOR

    name = name_field()

    def button(self) -> str:
        return "Register a monitor"

    def home(self) -> str:
        return reverse("monitors")

    def perform(self, **fields: Any) -> Done:
        monitor, key = machines.register_monitor(**fields, actor=self.actor)
        message = f"{monitor} is registered. This is its key."
        return Done(message, secret=key, command=first_call(key, "models"))


@page
def monitors(request: Request) -> HttpResponse:
    context = {
        "monitors": paged(request, Monitor.objects.all()),
        "register": RegisterMonitor(request),
        "command": curl("monitors", {"name": "my-monitor"}),
    }
    return render(request, "accounts/monitors.html", context)


@page
def monitor(request: Request, name: str) -> HttpResponse:
    monitor = get_object_or_404(Monitor, name=name)
    context = {
        "monitor": monitor,
        "keys": keys_of(request, monitor),
        "issue": IssueMonitorKey(request, monitor),
    }
    return render(request, "accounts/monitor.html", context)
