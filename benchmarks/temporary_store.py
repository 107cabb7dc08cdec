"""Sets Django up on a new data folder, for a benchmark that calls the services directly."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django

# Any of these, or its `_FILE` form, could lead the benchmark to a real console.
CLEARED = ("DATABASE_URL", "REDIS_URL", "HYDRA_KEYS", "HYDRA_BASE_URL")


@contextmanager
def temporary_store(database_url: str = "") -> Iterator[Path]:
    """Yield the data folder. Without `database_url`, the database is SQLite, in that folder."""
    with tempfile.TemporaryDirectory(prefix="hydra-benchmark-") as home:
        for name in CLEARED:
            os.environ.pop(name, None)
            os.environ.pop(f"{name}_FILE", None)
        os.environ.update(
            HYDRA_HOME=home,
            DATABASE_URL=database_url,
            DJANGO_SETTINGS_MODULE="hydra_console.settings",
        )
        django.setup()
        yield Path(home)
