"""The write lock on PostgreSQL, which is a lock on the ledger's head row."""

import socket

from django.db import connection

from guardrails.ledger.holders import Holder, own_name
from guardrails.ledger.models import Head

LOCK_NOT_AVAILABLE = "55P03"

LIMIT = """
SELECT set_config('lock_timeout', %(wait)s, true),
       set_config('statement_timeout', %(hold)s, true),
       set_config('idle_in_transaction_session_timeout', %(hold)s, true),
       set_config('application_name', %(name)s, true)
"""
HOLDER = """
SELECT application_name, pid, virtualtransaction
FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE relation = %s::regclass AND datname = current_database() AND pid <> pg_backend_pid()
  AND mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock')
  AND granted AND pg_blocking_pids(pid) = '{}'
ORDER BY xact_start LIMIT 1
"""


def limit(*, wait: float, hold: float) -> None:
    """For the open transaction alone, since a migration or a long read may rightly take longer."""
    name = f"{own_name()} on {socket.gethostname()}"
    with connection.cursor() as cursor:
        cursor.execute(LIMIT, {"wait": f"{wait:.3f}s", "hold": f"{hold}s", "name": name})


def is_busy(error: object) -> bool:
    return getattr(error, "sqlstate", None) == LOCK_NOT_AVAILABLE


def holder() -> Holder | None:
    with connection.cursor() as cursor:
        cursor.execute(HOLDER, [Head._meta.db_table])
        for program, backend, transaction in cursor.fetchall():
            name = f"{program or 'another program'}, as PostgreSQL's backend {backend}"
            return Holder(name, transaction)
    return None
