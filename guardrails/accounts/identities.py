"""People who sign in through an OpenID provider, which also decides their role and teams."""

from collections.abc import Sequence
from dataclasses import dataclass

from guardrails.accounts import events
from guardrails.accounts.keys import revoke_all_keys
from guardrails.accounts.models import Identity, Person, Role
from guardrails.accounts.people import RANKS as RANKS
from guardrails.accounts.people import create_person, has_admin
from guardrails.accounts.teams import follow_groups
from guardrails.ledger.labels import System
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError, ForbiddenError
from guardrails.rules.text import PERSON_NAME_SIGNS, require_name

PROVIDER = System("provider")
NO_ROLE = (
    "You are in none of the groups that may use this console. Ask whoever manages your "
    "single sign-on to add you to one."
)


@dataclass(frozen=True)
class Vouched:
    """What the provider says of someone. Their role is None if no group of theirs gives one."""

    issuer: str
    subject: str
    name: str
    role: str | None
    groups: Sequence[str] = ()


@dataclass(frozen=True)
class Admitted:
    person: Person
    note: str = ""  # why their role is not the one that their groups give


class LinkNeededError(ConflictError):
    """The name is a local account's. Only its password shows that the two are one person."""

    code = "link_needed"

    def __init__(self, person: Person) -> None:
        super().__init__(f"There is already an account called {person.name}.")
        self.person = person


def admit(vouched: Vouched) -> Admitted:
    """Find or add the person, and bring their role and teams into line with their groups."""
    with writing(PROVIDER, during_halt=True) as record:
        person = _linked_person(vouched)
        if person and not person.is_active:
            raise ForbiddenError(f"{person.name} has been removed from this console.")
        if vouched.role is None:
            if person:
                _shut_out(person, record)
                follow_groups(person, (), record)
            raise record.keeping(ForbiddenError(NO_ROLE))
        if person:
            follow_groups(person, vouched.groups, record)
            return _follow_role(person, vouched.role, record)
        _require_unused_name(vouched.name)
        record.refuse_if_halted()
        person = create_person(vouched.name, vouched.role, record)
        _link(person, vouched, record)
        follow_groups(person, vouched.groups, record)
        return Admitted(person)


def link(*, person: Person, vouched: Vouched) -> Admitted:
    """Hand a local account to the provider. The caller has just checked `person`'s password."""
    proved = person.password
    with writing(person) as record:
        person.refresh_from_db()
        if person.password != proved or _linked_person(vouched):
            raise ConflictError("This account has changed meanwhile. Sign in again.")
        # If the password still worked, the person could sign in without the provider.
        _end_password_and_sessions(person)
        _link(person, vouched, record)
    return admit(vouched)


def _linked_person(vouched: Vouched) -> Person | None:
    return Person.objects.filter(
        identity__issuer=vouched.issuer, identity__subject=vouched.subject
    ).first()


def _require_unused_name(name: str) -> None:
    name = require_name(name, "Your name at the provider", signs=PERSON_NAME_SIGNS)
    if namesake := Person.objects.filter(name__iexact=name).first():
        if namesake.has_usable_password():
            raise LinkNeededError(namesake)
        raise ConflictError(
            f"The name '{namesake.name}' belongs to another account. If that is yours, ask an "
            "admin for a link that sets its password, and then sign in this way again.",
            code="name_taken",
        )


def _link(person: Person, vouched: Vouched, record: Recorder) -> None:
    Identity.objects.update_or_create(
        person=person, defaults={"issuer": vouched.issuer, "subject": vouched.subject}
    )
    record(
        events.PersonLinked,
        person,
        issuer=vouched.issuer,
        known_as=vouched.subject,
        fingerprints=fingerprints(person),
    )


def _follow_role(person: Person, role: str, record: Recorder) -> Admitted:
    if role == person.role:
        return Admitted(person)
    if person.role == Role.ADMIN and not has_admin(besides=person):
        record(events.RoleKept, person, role=person.role, wanted=role)
        return Admitted(person, f"Your groups make you a {role}, but you are the last admin.")
    # Lowering cannot wait for the halt to end: the person would have a vote on ending it.
    if record.head.halt and RANKS.index(role) > RANKS.index(person.role):
        return Admitted(person, f"Your groups make you {role}. Sign in again after the halt.")
    record(events.RoleChanged, person, old=person.role, new=role)
    person.role = role
    person.save()
    return Admitted(person)


def _shut_out(person: Person, record: Recorder) -> None:
    """Unlike removal this is not for good, since a group can be dropped by mistake."""
    _follow_role(person, Role.VIEWER, record)
    _end_password_and_sessions(person)
    revoke_all_keys(person, record)
    record(events.PersonShutOut, person, fingerprints=fingerprints(person))


def _end_password_and_sessions(person: Person) -> None:
    person.set_unusable_password()  # a new random value, and sessions are bound to the old
    person.save()
    person.invitations.all().delete()
