"""A process that is stopped while it holds the write lock."""

import subprocess
import sys
from contextlib import contextmanager

import psutil

from tests.support.servers import wait_for

HOLD = """
import os, signal, django
os.environ["DJANGO_SETTINGS_MODULE"] = "hydra_console.settings"
django.setup()
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.writing import writing
with writing(SYSTEM):
    os.kill(os.getpid(), signal.SIGSTOP)
"""


@contextmanager
def stopped_holder(console):
    with subprocess.Popen([sys.executable, "-c", HOLD], env=console.env) as holder:
        try:
            wait_for(lambda: psutil.Process(holder.pid).status() == psutil.STATUS_STOPPED)
            yield holder
        finally:
            holder.kill()
