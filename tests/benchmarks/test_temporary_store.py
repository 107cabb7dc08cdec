import os
import subprocess
import sys
from pathlib import Path

PRINT_DATABASE = """
from django.conf import settings
from temporary_store import temporary_store
with temporary_store() as home:
    print(str(settings.DATABASES["default"]["NAME"]).startswith(str(home.resolve())))
"""


def test_a_benchmark_never_fills_the_database_that_the_environment_names(tmp_path):
    (tmp_path / "url").write_text("postgresql://hydra@127.0.0.1/real")
    done = subprocess.run(
        [sys.executable, "-c", PRINT_DATABASE],
        cwd=Path(__file__).parents[2] / "benchmarks",
        env={**os.environ, "DATABASE_URL_FILE": str(tmp_path / "url")},
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert done.stdout == "True\n", done.stderr
