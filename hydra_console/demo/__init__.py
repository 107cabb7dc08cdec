"""A console with something to look at, filled through the same services as a real one."""

from collections.abc import Callable

from guardrails.accounts import people
from guardrails.accounts.models import Agent, Monitor, Person, Role
from guardrails.ledger import events
from guardrails.ledger.labels import SHELL, System
from guardrails.ledger.models import Event
from guardrails.ledger.writing import writing
from guardrails.refusals import SetupError
from hydra_console.demo import coding, conclave, digits, evolution, refunds, screening

DEMO = System("demo")

# Each scene is played once, in this order, with the demo's admin at hand.
SCENES: list[Callable[[Person], None]] = [
    digits.play,
    screening.play,
    conclave.play,
    evolution.play,
    refunds.play,
    coding.play,
]


def open_demo() -> str | None:
    """Fill the console unless that is done. Its admin gets a link, until they have a password."""
    if not Event.objects.of(events.DemoStarted).exists():
        _fill()
    admin = Person.objects.filter(role=Role.ADMIN, is_active=True).earliest("created_at")
    if admin.has_usable_password():
        return None
    return people.reset_password(person=admin, actor=SHELL).invitation


def _fill() -> None:
    if any(kind.objects.exists() for kind in (Person, Agent, Monitor)):
        raise SetupError(
            "This console holds real data, so the demo will not touch it. Unset HYDRA_HOME and "
            "DATABASE_URL to give the demo a folder of its own."
        )
    with writing(DEMO) as record:
        record(events.DemoStarted, DEMO)
        admin = people.create_person("demo", Role.ADMIN, record)
    for scene in SCENES:
        scene(admin)
