"""Ask a Hydra Console before an agent acts, and report to it afterwards."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hydra_client.answers import (
        Agent,
        Approval,
        Constitution,
        Decision,
        Evaluation,
        Halt,
        Model,
        Report,
        Run,
    )
    from hydra_client.client import Client, Reading
    from hydra_client.errors import (
        DeniedError,
        HaltedError,
        HydraError,
        RefusedError,
        StillWaitingError,
        UnavailableError,
        UsageError,
    )
    from hydra_client.guard import Guard

__all__ = [
    "Agent",
    "Approval",
    "Client",
    "Constitution",
    "Decision",
    "DeniedError",
    "Evaluation",
    "Guard",
    "Halt",
    "HaltedError",
    "HydraError",
    "Model",
    "Reading",
    "RefusedError",
    "Report",
    "Run",
    "StillWaitingError",
    "UnavailableError",
    "UsageError",
]

_MODULES = ("errors", "answers", "guard", "client", "details", "transport", "waiting")


def __getattr__(name: str) -> object:
    """Import on first use: the hook starts anew for every tool call, and needs none of these."""
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    for each in _MODULES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{each}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
