from typing import TypeVar

from guardrails.accounts.models import Named, Person
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.text import NAME_SIGNS, PERSON_NAME_SIGNS, require_name

Kind = TypeVar("Kind", bound=Named)


def by_name(name: str, *kinds: type[Kind]) -> Kind:
    """The one of that name among `kinds`, for callers in Python who know only names."""
    found = [each for kind in kinds for each in kind._default_manager.filter(name=name)]
    if not found:
        sought = " or ".join(str(kind._meta.verbose_name) for kind in kinds)
        raise InvalidError(f"There is no {sought} {name!r:.80}.")
    if len(found) > 1:
        labels = " and ".join(each.label for each in found)
        raise InvalidError(f"{name!r} names both {labels}. Pass the object that you mean.")
    return found[0]


def require_free_name(kind: type[Named], name: str) -> str:
    """Return `name`, if it is a good one and no other `kind` has it in any letter case."""
    name = require_name(name, signs=PERSON_NAME_SIGNS if kind is Person else NAME_SIGNS)
    if taken := kind._default_manager.filter(name__iexact=name).first():
        raise ConflictError(
            f"The name '{taken.name}' is taken by another {kind._meta.verbose_name}.",
            code="name_taken",
        )
    return name
