"""What every page has: someone signed in, their time zone, and no copy in any cache."""

from collections.abc import Callable
from datetime import UTC, tzinfo
from functools import cache, cached_property, wraps
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django_htmx.middleware import HtmxDetails

from conclave.track_record import TrackRecord, track_records
from guardrails.accounts.models import Agent, Person
from guardrails.ledger.halt_requests import HaltRequest, requested_halts
from guardrails.ledger.models import Event, Halt
from guardrails.ledger.queries import current_halt
from guardrails.playbooks.constitution import Constitution, current_constitution
from hydra_console.health.clock import recent_jump
from hydra_console.health.heartbeats import CHECKS
from hydra_console.health.models import Heartbeat

View = Callable[..., HttpResponseBase]


class Facts:
    """What many parts of one page ask, read once."""

    waiting: int | None = None  # how many things need a person; the frame counts them

    @cached_property
    def halt(self) -> Halt | None:
        return current_halt()

    @cached_property
    def requested_halts(self) -> list[HaltRequest]:
        return requested_halts()

    @cached_property
    def checks(self) -> Heartbeat | None:
        """When a worker last ran what the scheduler sent."""
        return Heartbeat.objects.filter(name=CHECKS).first()

    @cached_property
    def clock_jump(self) -> Event | None:
        return recent_jump()

    @cached_property
    def constitution(self) -> Constitution:
        return current_constitution()

    @cached_property
    def track_records(self) -> Callable[[Agent], list[TrackRecord]]:
        return cache(track_records)


class Request(HttpRequest):
    """A request that has passed `signed_in`."""

    user: Person
    htmx: HtmxDetails
    facts: Facts


def signed_in(view: View) -> View:
    @never_cache
    @wraps(view)
    def guarded(request: Request, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            # A redirect would have htmx put the sign-in page where a fragment belongs.
            lapsed = HttpResponse("Sign in again.", status=401)
            return lapsed if request.htmx else redirect_to_login(request.get_full_path())
        request.facts = Facts()
        if "%00" in request.get_full_path():
            raise BadRequest("No database holds a NUL, so nothing has one in its name.")
        with timezone.override(_readers_zone(request)):
            return view(request, **arguments)

    return guarded


def page(view: View) -> View:
    """A page that any person may read. It changes nothing: that is a `ServiceForm`'s job."""
    return signed_in(require_safe(view))


def _readers_zone(request: HttpRequest) -> tzinfo:
    try:
        return ZoneInfo(request.COOKIES.get("hydra_zone", "UTC"))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC
