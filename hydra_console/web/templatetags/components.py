"""The tags and filters that every template has. `docs/pages.md` lists them."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from django import template
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.html import escape, format_html, format_html_join
from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince, timeuntil
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import DiffLexer

from guardrails.accounts.models import Person
from guardrails.approvals.models import Approval
from guardrails.autonomy.contents import contents_for, event_titles, request_title
from guardrails.autonomy.models import Action
from guardrails.ledger.models import Event
from guardrails.rules.numbers import figure
from guardrails.rules.plain_words import named
from guardrails.verification.receipts import has_receipt
from hydra_console import narration
from hydra_console.output.links import page_of
from hydra_console.web.forms import ServiceForm
from hydra_console.web.paging import Page
from hydra_console.web.states import present_state
from hydra_console.web.text import with_invisible_shown

register = template.Library()
register.filter(has_receipt)
register.filter(named)
register.filter(page_of)
register.filter(present_state)

MOST_PIPS = 12
_UUID_TAIL = re.compile(r"(?<=^[0-9a-f]{8})(-[0-9a-f]{4}){4}[0-9a-f]{8}$")

# Each tone has a shape of its own, so that colour never carries a state alone.
TONES = {
    "good": (
        "active allowed approved armed claimed completed confirmed healthy held "
        "passed promoted sent won working"
    ),
    "bad": (
        "broken ceased clearly_worse degraded denied drifted failed failing halted "
        "lockdown overdue rejected rolled_back"
    ),
    "warn": "disarmed needs_oath needs_patch no_data quarantined retrying unknown unsure void",
    "wait": "applying invited open pending queued running",
}
_TONE_OF = {state: tone for tone, states in TONES.items() for state in states.split()}


@register.filter
def badge(state: object, tone: str = "") -> SafeString:
    """`{{ run.status|badge }}`, or `{{ "Held"|badge:"warn" }}` for a word that has no tone."""
    text = str(state)
    tone = tone or _TONE_OF.get(text.lower(), "plain")
    shown = words(text) if text.islower() else text
    return format_html('<span class="badge {}">{}</span>', tone, shown)


@register.filter
def words(name: object) -> str:
    """`Needs patch`, from `needs_patch`."""
    text = str(name).replace("_", " ")
    return text[:1].upper() + text[1:]


@register.filter
def ticked(text: str) -> SafeString:
    """A message, with each `name` in backticks set as code."""
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def number(value: float | None) -> str:
    return "" if value is None else figure(value)


@register.filter
def gain(value: float, digits: int = 3) -> str:
    """A difference, with its sign."""
    return "+" * (value >= 0) + figure(value, digits)


@register.filter
def rounded(value: float) -> str:
    return figure(value, 4)


@register.filter
def duration(seconds: int) -> str:
    """In the largest unit that says it exactly: `90 minutes`, `2 days`."""
    units = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
    unit = next(unit for unit, size in units.items() if seconds % size == 0)
    count = seconds // units[unit]
    return f"{count:,} {unit}{pluralize(count)}"


@register.filter
def roughly(seconds: float) -> str:
    """`40 seconds`, `12 minutes` or `3 hours`."""
    size = next((size for size in (86400, 3600, 60) if seconds >= 2 * size), 1)
    return duration(round(seconds / size) * size) if seconds >= 1 else "under a second"


@register.filter
def lasting(start: datetime, end: datetime) -> str:
    """`40 seconds` or `2 hours, 5 minutes`. Django's `timesince` knows nothing under a minute."""
    seconds = round((end - start).total_seconds())
    return f"{seconds} second{pluralize(seconds)}" if seconds < 120 else timesince(start, end)


@register.filter
def when(moment: datetime | None) -> str:
    """The time itself, in the reader's zone."""
    return _time(moment, _exactly(moment)) if moment else ""


@register.filter
def ago(moment: datetime | None) -> str:
    """`5 minutes ago` or `in 2 hours`, with the time itself as its tooltip."""
    if not moment:
        return ""
    seconds = (moment - timezone.now()).total_seconds()
    if abs(seconds) < 60:
        return _time(moment, "in under a minute" if seconds > 0 else "just now")
    if seconds > 0:
        return _time(moment, f"in {timeuntil(moment, depth=1)}")
    return _time(moment, f"{timesince(moment, depth=1)} ago")


@register.filter
def who(label: str) -> str:
    return narration.called(label)


@register.filter
def link(label: str) -> str:
    """A label of the ledger, such as `agent:trainer`, linked to its page if it has one."""
    url = page_of(label)
    name = narration.called(label)
    return format_html('<a href="{}">{}</a>', url, name) if url else name


@register.filter
def sentence(event: Event) -> str:
    return narration.narrate_text(event.body)


@register.filter
def title_for(record: Action | Approval, reader: Person) -> str:
    """`{{ action|title_for:request.user }}`."""
    if isinstance(record, Approval):
        return request_title(reader, record)
    return contents_for(reader, record).title


@register.filter
def titled_for(events: Iterable[Event], reader: Person) -> list[tuple[Event, str]]:
    """Each event, with the title of the action that it is about."""
    events = list(events)
    titles = event_titles(reader, events)
    return [(event, titles.get(event.subject, "")) for event in events]


@register.filter
def described(label: str) -> str:
    """`The model digits`, linked as by `link`. An id is cut, since nobody reads one."""
    kind, _, key = label.partition(":")
    text = f"The {key}" if kind == "system" else f"The {kind} {_UUID_TAIL.sub('', key)}"
    url = page_of(label)
    return format_html('<a href="{}">{}</a>', url, text) if url else text


@register.filter
def facts(value: Any) -> str:
    """Any JSON value as labelled rows and lists. Nothing is reworded: people approve this."""
    return _rows(value, _verbatim)


@register.filter
def plain_facts(value: Any) -> str:
    """As `facts`, with words for JSON's constants and times in the reader's zone."""
    return _rows(value, _in_words)


@register.filter
def diff(text: str) -> SafeString:
    lines = highlight(text, DiffLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return format_html('<pre class="code diff" tabindex="0">{}</pre>', mark_safe(lines))


@register.inclusion_tag("components/form.html", takes_context=True)
def form(context: template.Context, form: ServiceForm[Any], fold: str = "") -> dict[str, Any]:
    """Draw a form. With `fold`, it is hidden under those words until they are clicked."""
    return {
        "form": form,
        "fold": fold,
        **{name: context.get(name) for name in ("csrf_token", "doubt")},
    }


@register.inclusion_tag("components/form_link.html")
def form_link(
    form: ServiceForm[Any], words: str = "", tone: str = "", quiet: bool = False, **query: str
) -> dict[str, Any]:
    """A button to the form's own page. If `quiet`, the page gives any objection elsewhere."""
    return {
        "form": form,
        "url": f"{form.url}?{urlencode(query)}" if query else form.url,
        "words": words or form.button(),
        "tone": tone or form.tone,
        "quiet": quiet,
    }


@register.inclusion_tag("components/meter.html")
def meter(count: int, limit: int, what: str, tone: str = "bad") -> dict[str, Any]:
    """The distance to a trigger: `2 of 3 degraded readings`."""
    pips = min(limit, MOST_PIPS)
    filled = -(-count * pips // limit) if limit else 0
    lit = [each < filled for each in range(pips)]
    return {"count": count, "limit": limit, "what": what, "tone": tone, "pips": lit}


@register.inclusion_tag("components/paging.html")
def paging(page: Page[Any], label: str = "Pages") -> dict[str, Any]:
    return {"page": page, "label": label}


@register.inclusion_tag("components/copyable.html")
def copyable(text: str) -> dict[str, Any]:
    return {"text": text}


def _rows(value: Any, show: Callable[[Any], str]) -> str:
    if isinstance(value, Mapping) and value:
        rows = ((with_invisible_shown(name), _rows(each, show)) for name, each in value.items())
        inner = format_html_join("", "<div><dt>{}</dt><dd>{}</dd></div>", rows)
        return format_html('<dl class="facts">{}</dl>', inner)
    if isinstance(value, list) and any(isinstance(each, str | list | dict) for each in value):
        inner = format_html_join("", "<li>{}</li>", ((_rows(each, show),) for each in value))
        return format_html('<ol class="values">{}</ol>', inner)
    return show(value)


def _verbatim(value: Any) -> str:
    if isinstance(value, str) and value:
        return format_html('<span class="prose">{}</span>', with_invisible_shown(value))
    return format_html("<code>{}</code>", json.dumps(value))


def _in_words(value: Any) -> str:
    if value in (None, "", [], {}):
        return mark_safe('<span class="muted">None</span>')
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if not isinstance(value, str):
        return json.dumps(value).strip("[]")
    try:
        return when(datetime.strptime(value, "%Y-%m-%dT%H:%M:%S.%f%z"))
    except (ValueError, OverflowError):
        return _verbatim(value)


def _exactly(moment: datetime) -> str:
    local = timezone.localtime(moment)
    return f"{local.day} {local:%b %Y, %H:%M:%S %Z}"


def _time(moment: datetime, text: str) -> SafeString:
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', moment.isoformat(), _exactly(moment), text
    )
