"""All that programs are written against. `python -m tests.promises.surface` records what is new.

Each name `offers` some things, of which there may only be more, and `requires` some, of which
there may only be fewer.
"""

import argparse
import ast
import dataclasses
import enum
import inspect
import json
import os
import re
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from uuid import uuid4

import django

from tests.promises import event_list

RECORD = Path(__file__).with_name("surface.json")
ROOT = Path(import_module("guardrails").__file__).parents[1]
OFFERED = {"guardrails": ROOT, "conclave": ROOT, "hydra_client": ROOT / "client"}
CALLED_BY_OTHERS = {"apps", "migrations", "__main__"}  # by Django, and by Python
NEVER_OFFERED = ("guardrails.verification.", "guardrails.workshop.auditor.")


def entry(offers=(), requires=()):
    return {"offers": sorted(set(offers)), "requires": sorted(set(requires))}


def routes():
    from drf_spectacular.generators import SchemaGenerator

    schema = SchemaGenerator().get_schema(public=True)

    def fields(shape, prefix, only_required=False):
        if "$ref" in shape:
            shape = schema["components"]["schemas"][shape["$ref"].rpartition("/")[2]]
        inner = [*shape.get("allOf", []), *shape.get("oneOf", [])]
        for each in inner + ([shape["items"]] if "items" in shape else []):
            yield from fields(each, prefix, only_required)
        for name, each in shape.get("properties", {}).items():
            if not only_required or name in shape.get("required", []):
                yield f"{prefix}.{name}"
                yield from fields(each, f"{prefix}.{name}", only_required)

    def carried(part, prefix, **how):
        shapes = [each.get("schema", {}) for each in part.get("content", {}).values()]
        return [field for shape in shapes for field in fields(shape, prefix, **how)]

    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
            body = operation.get("requestBody", {})
            offers = [f"?{each['name']}" for each in query] + carried(body, "body")
            for status, answer in operation["responses"].items():
                offers += [status, *carried(answer, status)] if status != "default" else []
            requires = [f"?{each['name']}" for each in query if each.get("required")]
            requires += carried(body, "body", only_required=True)
            yield f"{method.upper()} {path}", entry(offers, requires)


def commands():
    from django.core.management import BaseCommand, load_command_class

    from hydra_client import cli
    from hydra_console.cli.main import OWN_COMMANDS

    djangos_own = BaseCommand().create_parser("", "")._option_string_actions

    def walk(name, parser):
        offers, requires = [], []
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for word, below in action.choices.items():
                    yield from walk(f"{name} {word}", below)
            elif words := set(action.option_strings or [action.dest]) - djangos_own.keys():
                offers += words
                requires += words if action.required else []
        yield name, entry(offers, requires)

    yield from walk("hydra-client", cli._parser())
    for name in OWN_COMMANDS:
        parser = load_command_class("hydra_console.cli", name).create_parser("", name)
        yield from walk(f"hydra-console {name.replace('_', '-')}", parser)


def settings():
    from hydra_console.settings import env

    yield "settings", entry(env.dump())


def call(function):
    parameters = list(inspect.signature(function).parameters.values())
    named = [
        each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    placed = [each for each in named if each.kind != each.KEYWORD_ONLY]
    offers = [f"{position}: {each.name}" for position, each in enumerate(placed)]
    requires = [each.name for each in named if each.default is each.empty]
    return entry(offers + [each.name for each in parameters], requires)


def is_ours(value):
    return getattr(value, "__module__", "").partition(".")[0] in OFFERED


def describe(name, value):
    if isinstance(value, enum.EnumType):
        yield name, entry(f"{each.name} = {each.value}" for each in value)
    elif inspect.isclass(value):
        ours = list(filter(is_ours, value.__mro__))
        members = {member for each in ours for member in vars(each) if member[0] != "_"}
        if dataclasses.is_dataclass(value):
            members |= {field.name for field in dataclasses.fields(value)}
        yield name, entry([*members, *(f"is {each.__name__}" for each in value.__mro__[1:-1])])
        for member in sorted(members | {"__init__"}):
            if inspect.isfunction(method := getattr(value, member, None)) and is_ours(method):
                yield f"{name}.{member}", call(method)
        if issubclass(value, tuple) and hasattr(value, "_fields"):  # made as a dataclass is
            made = call(value.__new__)
            yield f"{name}.__init__", json.loads(json.dumps(made).replace("_cls", "self"))
    else:
        yield name, call(value) if inspect.isfunction(value) else entry()


def python_names(before=()):
    for module, path in offered_modules():
        loaded = import_module(module)
        known = [each.removeprefix(f"{module}.") for each in before if each.startswith(module)]
        kept = [name for name in known if "." not in name and hasattr(loaded, name)]
        for name in {*getattr(loaded, "__all__", ()), *public_names(path), *kept}:
            yield from describe(f"{module}.{name}", getattr(loaded, name))


def offered_modules():
    for package, folder in OFFERED.items():
        for path in sorted((folder / package).rglob("*.py")):
            parts = path.relative_to(folder).with_suffix("").parts
            module = ".".join(parts).removesuffix(".__init__")
            if not module.startswith(NEVER_OFFERED) and not CALLED_BY_OTHERS & {*parts}:
                yield module, path


def public_names(path):
    """The names that a module defines, and not those that it only imports."""
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            names = [each.id for each in ast.walk(target) if isinstance(each, ast.Name)]
        else:
            continue
        yield from (name for name in names if name[0] != "_" and name != "logger")


def event_kinds():
    """A kind may gain a field only with a default, since stored events lack it."""
    from guardrails.rules.events import KINDS

    for kind, declared in KINDS.items():
        fields = dataclasses.fields(declared)
        needed = [each.name for each in fields if each.default is each.default_factory]
        yield f"event {kind}", entry([each.name for each in fields], needed)


def webhook_body():
    from guardrails.ledger.models import Event
    from hydra_console.integrations.notifications import messages, webhooks

    now = datetime.now(UTC)
    item = messages.Item(Event(seq=1, at=now), "system.halted", "", "", False)
    body = webhooks.payload(messages.Message(uuid4(), now, "", "", (item,)))
    data = [f"data.{name}" for name in body["data"]]
    events = [f"data.events.{name}" for name in body["data"]["events"][0]]
    yield "webhook body", entry([*body, *data, *events])


def error_codes():
    """Each `code="…"` and `problem(STATUS, "…", …)`, and the statuses that serve as codes."""
    from guardrails.approvals.models import Status

    codes = {*Status.values} - {Status.APPROVED}
    for package in ("conclave", "guardrails", "hydra_console"):
        for path in (ROOT / package).rglob("*.py"):
            text = path.read_text()
            codes.update(re.findall(r'(?:\bcode ?= ?|problem\(\s*\d+,\s*)"([a-z_]+)"', text))
    yield "error codes", entry(codes)


def exit_codes():
    """The client's are the members of `hydra_client.commands.Exit`, among the Python names."""
    from django.core.management import load_command_class

    from hydra_console.cli.main import OWN_COMMANDS

    for name in OWN_COMMANDS:
        command = load_command_class("hydra_console.cli", name)
        module = inspect.getmodule(command)
        exits = " ".join(re.findall(r"sys\.exit\((.+)\)", inspect.getsource(module)))
        codes = [f"refused = {getattr(command, 'refusal_exit_code', 1)}"]
        codes += re.findall(r"\b\d+\b", exits)
        codes += [f"{each} = {getattr(module, each)}" for each in re.findall(r"[A-Z_]{4,}", exits)]
        yield f"exit codes of hydra-console {name.replace('_', '-')}", entry(codes)


def surface(before=()):
    """`before` has the names recorded so far, some of which may have moved and be imported back."""
    parts = (routes, commands, settings, partial(python_names, before))
    parts += (event_kinds, webhook_body, error_codes, exit_codes)
    return dict(sorted(dict(each for part in parts for each in part()).items()))


def recorded():
    return json.loads(RECORD.read_text())


def breaks(before, now):
    """Each way in which a program written against `before` would fail `now`."""
    for name, was in before.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        yield from (
            f"{name} lost {each}" for each in was["offers"] if each not in now[name]["offers"]
        )
        yield from (
            f"{name} now requires {each}"
            for each in now[name]["requires"]
            if each not in was["requires"]
        )


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    event_list.PAGE.write_text(event_list.page())
    present = surface(recorded())
    if broken := list(breaks(recorded(), present)):
        raise SystemExit("\n".join(broken))
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in present.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
