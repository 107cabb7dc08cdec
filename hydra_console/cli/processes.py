"""The three kinds of process that make a console: web server, worker and scheduler."""

import errno
import gc
import os
import resource
import signal
import socket
import sys
import warnings
from importlib import import_module

from celery.apps.beat import Beat
from celery.beat import Service
from celery.exceptions import SecurityWarning
from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops
from granian.http import HTTP1Settings
from granian.log import LogLevels

from guardrails.refusals import SetupError
from hydra_console.celery import app
from hydra_console.server import lanes

# Audits have a queue of their own, so that a long one delays no trigger or notification.
# Threads start on demand; a silent channel or registry holds one until it times out.
QUEUES = {"default": 16, "audits": 2}  # threads for each
MOST_CONNECTIONS = 4096  # to one web process; further ones wait to be accepted
SPARE_FILES = 200


def claim_address(host: str, port: int) -> tuple[str, int]:
    """The address to listen on, proved free: Granian itself would share a busy port in silence."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not 0 <= port < 65536:
            raise OSError(errno.EINVAL, "ports go from 0 to 65535")
        with socket.create_server(address[:2], family=family) as probe:
            found, port = probe.getsockname()[:2]
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno == errno.EADDRINUSE else error.strerror
        raise SetupError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port."
        ) from None
    return found, port


def load_for_all() -> None:
    """Import before forking, so that the children share one copy of the code."""
    import_module("hydra_console.server.application")
    import_module(settings.ROOT_URLCONF)
    app.loader.import_default_modules()
    gc.collect()
    gc.freeze()  # or each child's collector would write to, and so copy, every page


def run_web(host: str, port: int) -> None:
    gc.set_threshold(50_000)  # or each batch of readings would set off several collections
    lanes.check_connections_only_by_job()
    Granian(
        "hydra_console.server.application:application",
        address=host,
        port=port,
        interface=Interfaces.RSGI,
        loop=Loops.uvloop,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.HYDRA_WEB_PROCESSES,
        backpressure=_allow_connections(),
        http1_settings=HTTP1Settings(max_buffer_size=128 * 1024),
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {}}},  # through the console's own handler
    ).serve()


def _allow_connections() -> int:
    """How many fit in the limit on open files. Past it, not even the ledger's key would open."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MOST_CONNECTIONS + SPARE_FILES
    if 0 <= allowed < wanted:
        allowed = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
    return MOST_CONNECTIONS if allowed < 0 else min(MOST_CONNECTIONS, allowed - SPARE_FILES)


def run_worker(queue: str) -> None:
    # Celery warns against root for fear of pickled tasks, and accepts only JSON here.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue],
        pool_cls="threads",
        concurrency=QUEUES[queue],
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


class _Scheduler(Beat):
    def install_sync_handler(self, service: Service) -> None:
        """There is nothing to save, and Celery's own handler fails if it comes during start-up."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: sys.exit())


def run_scheduler() -> None:
    # The schedule is kept in memory, so any number of schedulers may run.
    scheduler = "hydra_console.cli.scheduling:Scheduler"
    _Scheduler(app=app, scheduler=scheduler, quiet=True, max_interval=1).run()
