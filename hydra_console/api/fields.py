"""Serializers and fields that guess nothing: no "0.9" for 0.9, no `true` for 1, no stray field."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db import models
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from guardrails.ledger.labels import name_in
from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.numbers import require_number

LONGEST_LIST = 10_000  # refused before any item is looked at


class Output(serializers.Serializer[Any]):
    """The shape of an answer."""


class Stateless(Output):
    """An answer whose serializer keeps nothing between uses, so that one serves every request."""


class Flat(Stateless):
    """Quicker still, where each source is an attribute that is always there, and no method."""

    def to_representation(self, instance: Any) -> dict[str, Any]:
        shown = {}
        for name, read, show in self._steps:
            value = read(instance) if read else instance
            shown[name] = None if value is None else show(value)
        return shown

    @cached_property
    def _steps(self) -> list[tuple[str, Callable[[Any], Any] | None, Callable[[Any], Any]]]:
        return [
            (name, None if f.source == "*" else attrgetter(str(f.source)), f.to_representation)
            for name, f in self.fields.items()
        ]


class Input(serializers.Serializer[Any]):
    """The shape of a request. Null for an optional field is the same as leaving it out."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            raise ValidationError({"non_field_errors": ["Expected a JSON object."]})
        fields = self.fields
        if unknown := [name for name in data if name not in fields]:
            valid = f"The valid ones: {', '.join(fields)}." if fields else "None is expected."
            cause = f"Unknown field {unknown[0]!r:.80}. {valid}"
            raise ValidationError({"non_field_errors": [cause]})
        for name, value in data.items():
            if isinstance(fields[name], serializers.ListField) and _is_too_long(value):
                raise LimitError(f"{name} may hold {LONGEST_LIST:,} items at most.")
        given = {name: value for name, value in data.items() if self._says(name, value)}
        return super().to_internal_value(given)

    def _says(self, name: str, value: Any) -> bool:
        return value is not None or self.fields[name].required or self.fields[name].allow_null


def _is_too_long(value: Any) -> bool:
    return isinstance(value, list) and len(value) > LONGEST_LIST


class Text(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        # Services decide what may be blank, so that the page and the API refuse alike.
        super().__init__(**{"allow_blank": True, "trim_whitespace": False, **options})

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise ValidationError("Expected a string, in quotes.")
        return data


class Nothing(Input):
    """An empty body."""


class Reason(Input):
    reason = Text()


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        try:
            return require_number(data, "This")
        except InvalidError as error:
            raise ValidationError(str(error)) from None


class Integer(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise ValidationError("Expected a whole number.")
        return data


class Boolean(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise ValidationError("Expected true or false.")
        return data


class Time(serializers.DateTimeField):
    def to_internal_value(self, data: Any) -> datetime:
        try:
            moment = datetime.fromisoformat(data.upper())
            if moment.tzinfo and 1970 <= moment.year < 9000:
                return moment.astimezone(UTC)
        except (AttributeError, ValueError):
            pass
        raise ValidationError(
            "Expected a time from 1970 on, with an offset, such as 2026-01-31T09:00:00Z."
        )


@extend_schema_field({"type": "string", "enum": [level.name for level in AutonomyLevel]})
class Level(serializers.Field[Any, Any, str, Any]):
    expected = ", ".join(level.name for level in AutonomyLevel)

    def to_internal_value(self, data: Any) -> AutonomyLevel | None:
        try:
            return AutonomyLevel[data.upper()]
        except (AttributeError, KeyError):
            raise ValidationError(f"Expected one of {self.expected}.") from None

    def to_representation(self, value: int) -> str:
        return AutonomyLevel(value).name


@extend_schema_field(str)
class ByName(serializers.Field[Any, Any, str, Any]):
    """An agent, a model or the like, given by its name."""

    def __init__(self, kind: type[models.Model], **options: Any) -> None:
        self.kind = kind
        super().__init__(**options)

    def to_internal_value(self, data: Any) -> models.Model:
        found = isinstance(data, str) and self.kind._default_manager.filter(name=data).first()
        if not found:
            raise ValidationError(f"There is no {self.kind._meta.verbose_name} {data!r:.80}.")
        return found

    def to_representation(self, value: Any) -> str:
        return str(value.name)


class Who(serializers.CharField):
    """A label such as `person:on-call`, as its bare name; null where there is none."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_null": True, **options})

    def to_representation(self, value: str) -> Any:
        return name_in(value) or None


class OrNull(serializers.CharField):
    """A text, or null where it is empty."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_null": True, **options})

    def to_representation(self, value: str) -> Any:
        return value or None


def policy_shape(policy: type[models.Model]) -> type[Input]:
    """The flat object of a policy's settings, each optional on input."""
    kinds = {
        "BooleanField": Boolean,
        "FloatField": Number,
        "PositiveIntegerField": Integer,
        "CharField": Text,
        "TextField": Text,
        "JSONField": serializers.JSONField,
    }
    fields = {
        field.name: kinds[field.get_internal_type()](
            # A null reaches the policy, which clears that setting or refuses.
            required=False,
            allow_null=True,
            help_text=field.help_text,
        )
        for field in policy._meta.fields
    }
    return type(policy.__name__, (Input,), fields)
