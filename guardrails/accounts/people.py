"""People: adding and removing them, their roles and their passwords."""

import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import timezone

from guardrails.accounts import events
from guardrails.accounts.keys import grant_key, hashed, revoke_all_keys
from guardrails.accounts.models import Actor, Identity, Invitation, Person, Role
from guardrails.accounts.names import require_free_name
from guardrails.accounts.operations import (
    ADD_PERSON,
    CHANGE_PASSWORD,
    CHANGE_ROLE,
    REMOVE_PERSON,
    RESET_PASSWORD,
)
from guardrails.accounts.roles import PEOPLE
from guardrails.ledger.labels import SHELL, SYSTEM
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.text import PERSON_NAME_SIGNS, require_name

INVITATION_LIFE = timedelta(days=7)
RANKS: list[str] = [Role.VIEWER, Role.SUPERVISOR, Role.ADMIN]


@dataclass(frozen=True)
class Invited:
    person: Person
    invitation: str = field(repr=False)
    token: str | None = field(default=None, repr=False)


def add_person(*, name: str, role: str, actor: Actor) -> Invited:
    """Invite someone. The shell can do so under a halt, and gets a token for them too."""
    with ADD_PERSON.writing(actor) as record:
        person = create_person(name, role, record)
        token = grant_key(person, record, purpose="First token").secret if actor == SHELL else None
        return Invited(person, _invite(person, record), token)


def reset_password(*, person: Person, revoke_tokens: bool = False, actor: Actor) -> Invited:
    """End the old password and its sessions, and make a link that sets a new one."""
    with RESET_PASSWORD.writing(actor) as record:
        _require_active(person)
        if actor != SHELL and (objection := password_objection(person)):
            raise ConflictError(objection, code="single_sign_on")
        person.set_unusable_password()
        person.save()
        record(events.PasswordReset, person, fingerprints=fingerprints(person))
        if revoke_tokens:
            revoke_all_keys(person, record)
        return Invited(person, _invite(person, record))


def password_objection(person: Person) -> str | None:
    """A password would bypass single sign-on, so only the shell gives such a person one."""
    if Identity.objects.filter(person=person).exists():
        return f"{person.name} signs in by single sign-on, and has no password to change."
    return None


def invite_first_admin() -> str | None:
    """A link that makes the first admin, unless there is one."""
    with writing(SYSTEM, during_halt=True) as record:
        return None if has_admin() else _invite(None, record)


def find_invitation(secret: str) -> Invitation:
    invitation = Invitation.objects.filter(
        digest=hashed(secret), expires_at__gt=timezone.now()
    ).first()
    if invitation is None or (invitation.person is None and has_admin()):
        raise ConflictError(
            "This link has been used, has been replaced or has expired. Ask an admin for another.",
            code="invitation_ended",
        )
    return invitation


def accept_invitation(*, secret: str, password: str, name: str = "") -> Person:
    """Set the invited person's password. Only the first admin chooses a `name`."""
    invited = find_invitation(secret).person or Person(
        name=require_name(name, signs=PERSON_NAME_SIGNS)
    )
    encoded = _hashed_password(password, invited)
    with writing(invited, during_halt=True) as record:
        invitation = find_invitation(secret)
        person = invitation.person or create_person(name, Role.ADMIN, record)
        invitation.delete()
        person.password = encoded
        person.save()
        record(events.PersonJoined, person, fingerprints=fingerprints(person))
    return person


def change_password(*, person: Person, old: str, new: str) -> None:
    if not person.check_password(old):
        raise InvalidError("The present password is wrong.")
    encoded = _hashed_password(new, person)
    with CHANGE_PASSWORD.writing(person) as record:
        _require_active(person)
        person.password = encoded
        person.save()
        record(events.PasswordChanged, person, fingerprints=fingerprints(person))


def change_role(*, person: Person, role: str, actor: Actor) -> Person:
    with CHANGE_ROLE.writing(actor) as record:
        _require_active(person)
        if _require_role(role) != Role.ADMIN:
            _require_another_admin(person)
        if RANKS.index(role) > RANKS.index(person.role):
            record.refuse_if_halted()
        record(events.RoleChanged, person, old=person.role, new=role)
        person.role = role
        person.save()
    return person


def remove_person(*, person: Person, actor: Actor) -> Person:
    """End someone's access. Their name stays taken, since the ledger quotes it."""
    with REMOVE_PERSON.writing(actor) as record:
        _require_active(person)
        _require_another_admin(person)
        person.is_active = False
        person.set_unusable_password()
        person.save()
        person.invitations.all().delete()
        revoke_all_keys(person, record)
        record(events.PersonRemoved, person, fingerprints=fingerprints(person))
    return person


def create_person(name: str, role: str, record: Recorder) -> Person:
    person = Person(name=require_free_name(Person, name), role=_require_role(role))
    person.set_unusable_password()
    person.save()
    record(events.PersonAdded, person, role=role, fingerprints=fingerprints(person))
    return person


def _invite(person: Person | None, record: Recorder) -> str:
    secret = secrets.token_urlsafe(32)
    expires_at = record.now + INVITATION_LIFE
    Invitation.objects.filter(person=person).delete()
    invitation = Invitation.objects.create(
        person=person, digest=hashed(secret), expires_at=expires_at
    )
    record(
        events.PersonInvited,
        person or SYSTEM,
        expires_at=expires_at,
        fingerprints=fingerprints(invitation),
    )
    return secret


def _hashed_password(password: str, person: Person) -> str:
    """Hashing is slow by design, so it happens before the lock is taken."""
    try:
        validate_password(password, person)
    except ValidationError as error:
        raise InvalidError(" ".join(error.messages)) from None
    return make_password(password)


def has_admin(*, besides: Person | None = None) -> bool:
    admins = Person.objects.filter(role=Role.ADMIN, is_active=True)
    return (admins.exclude(pk=besides.pk) if besides else admins).exists()


def _require_role(role: str) -> str:
    if role not in PEOPLE.roles:
        raise InvalidError(f"A person's role is viewer, supervisor or admin, not '{role}'.")
    return role


def _require_active(person: Person) -> None:
    person.refresh_from_db()
    if not person.is_active:
        raise ConflictError(f"{person.name} has been removed.")


def _require_another_admin(person: Person) -> None:
    if person.role == Role.ADMIN and not has_admin(besides=person):
        raise ConflictError(
            f"{person.name} is the last admin. Make someone else an admin first.", code="last_admin"
        )
