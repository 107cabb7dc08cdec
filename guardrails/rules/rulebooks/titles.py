"""A rulebook's title templates, such as "Refund ${amount} on {order.id}"."""

import re
from collections.abc import Callable
from typing import Any

PLACEHOLDER = re.compile(r"\{([\w-]+(?:\.[\w-]+)*)\}")


def is_template(text: str) -> bool:
    """Whether each of its braces belongs to the name of a field."""
    return not re.search("[{}]", PLACEHOLDER.sub("", text))


def fill(template: str, details: Any, show: Callable[[str, Any], str]) -> str | None:
    """The title, or None if a field is missing. `show` gets a field's name and its value."""

    def field(placeholder: re.Match[str]) -> str:
        value = details
        for key in placeholder[1].split("."):
            if not isinstance(value, dict):
                raise KeyError(key)
            value = value[key]
        return show(placeholder[1], value)

    try:
        return PLACEHOLDER.sub(field, template)
    except KeyError:
        return None
