import http.client
from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from guardrails.accounts.people import invite_first_admin
from hydra_console import demo
from hydra_console.cli import processes, store
from hydra_console.cli.base import ConsoleCommand
from hydra_console.cli.supervisor import Supervisor
from hydra_console.cli.watchdog import Watchdog
from hydra_console.output import links

ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(ConsoleCommand):
    help = "Run the whole console: web server, workers and scheduler."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
        parser.add_argument("--demo", action="store_true", help="fill a console of its own")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        host, port = processes.claim_address(host, port)
        store.claim_home()
        store.prepare()
        store.begin_serving()
        invitation = demo.open_demo() if options["demo"] else invite_first_admin()
        reachable = ANY_ADDRESS.get(host, host)
        shown = f"[{reachable}]" if ":" in reachable else reachable
        links.address_file().write_text(f"http://{shown}:{port}")
        jobs: dict[str, Callable[[], None]] = {
            "web server": partial(processes.run_web, host, port),
            **{f"{name} worker": partial(processes.run_worker, name) for name in processes.QUEUES},
            "scheduler": processes.run_scheduler,
        }
        is_embedded = connection.vendor == "sqlite"
        processes.load_for_all()
        Supervisor(jobs).run(
            is_ready=partial(_answers, reachable, port),
            announce=partial(self._announce, invitation),
            each_round=Watchdog(store.embedded_database()) if is_embedded else None,
        )

    def _announce(self, invitation: str | None) -> None:
        self.stdout.write(f"Hydra Console is running at {links.base_url()}")
        self.stdout.write(f"Its data is in {settings.HYDRA_HOME}. Ctrl-C stops it.")
        if invitation:
            self.stdout.write(
                f"Sign in with this one-time link: {links.invitation_url(invitation)}"
            )
        self.stdout.flush()


def _answers(host: str, port: int) -> bool:
    server = http.client.HTTPConnection(host, port, timeout=1)
    try:
        server.request("GET", "/healthz", headers={"Host": "localhost"})
        return server.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        server.close()
