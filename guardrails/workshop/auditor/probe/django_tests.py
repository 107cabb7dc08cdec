"""A pytest plugin that sets Django up as `manage.py test` does, where pytest-django is absent."""

from __future__ import annotations

import sys
from typing import Any

import pytest


class DjangoTests:
    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        import django
        from django.conf import settings
        from django.test.utils import get_runner

        # Settings often look for this word.
        sys.argv[:] = ["manage.py", "test"]
        django.setup()
        self.runner: Any = get_runner(settings)(verbosity=0, interactive=False)
        self.runner.setup_test_environment()

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        from django.test import TestCase

        # The other kinds empty the database, and with it what migrations put there.
        items.sort(key=lambda item: not issubclass(getattr(item, "cls", None) or object, TestCase))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if any(getattr(getattr(item, "cls", None), "databases", None) for item in session.items):
            self.runner.setup_databases()
