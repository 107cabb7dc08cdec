"""The data folder: the embedded database and broker, and the keys."""

import os
import secrets
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

from guardrails.refusals import SetupError
from guardrails.secret_files import write_secret


def locate() -> Path:
    chosen = os.environ.get("HYDRA_HOME")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("hydra-console")


def demo_location() -> Path:
    return user_data_path("hydra-console-demo")


def create(home: Path) -> None:
    """Make the folder, for its owner's eyes only, and prove that it can be written."""
    try:
        for folder in (home, home / "broker", home / "broker" / "messages"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        raise SetupError(
            f"The data folder {home} cannot be written ({error.strerror}). "
            "Set HYDRA_HOME to one that can."
        ) from None


def create_keys_folder(keys: Path) -> None:
    try:
        keys.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=keys).close()
    except OSError as error:
        raise SetupError(
            f"The keys folder {keys} cannot be written ({error.strerror}). "
            "Set HYDRA_KEYS to one that can."
        ) from None


@cache
def secret_key(keys: Path) -> str:
    """Django's secret, made on first use so that reading the settings writes nothing."""
    return write_secret(keys / "django-secret", secrets.token_urlsafe(50).encode()).decode()
