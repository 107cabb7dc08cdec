"""Who may call each route. Every module here has a TABLE, which `test_roles.py` tries."""

import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

ADMIN = {"admin"}
SUPERVISORS = ADMIN | {"supervisor"}
PEOPLE = SUPERVISORS | {"viewer"}
AGENT = {"agent"}  # the agent whose record it is
AGENTS = AGENT | {"other_agent"}
MONITOR = {"monitor"}
EVERYONE = PEOPLE | AGENTS | MONITOR
CONCERNED = EVERYONE - {"other_agent"}


@dataclass
class Call:
    """`given` and `body` may be functions of the world, whose attributes are the fixtures."""

    route: str  # the method, and the pattern as the URLconf has it
    who: set[str]
    given: str | Callable = ""  # fills the pattern's placeholder
    body: dict | Callable = field(default_factory=dict)
    under_halt: bool = False
    headers: dict | None = None

    def made_in(self, world):
        """Set the call's scene, and return its method, path and body."""
        method, pattern = self.route.split()
        given, body = (each(world) if callable(each) else each for each in (self.given, self.body))
        return method, re.sub("<.*?>", str(given), pattern), body


class World:
    def __init__(self, request):
        self.request = request

    def __getattr__(self, name):
        return self.request.getfixturevalue(name)


def all_calls():
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [call for module in modules for call in module.TABLE]
