from django.http import HttpResponse
from rest_framework.request import Request

from guardrails.accounts.roles import PEOPLE_AND_MONITORS
from hydra_console.api.endpoints import Route


class Metrics(Route):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        # Imported here, so that a console which nobody scrapes never loads the library.
        from hydra_console.health import metrics

        PEOPLE_AND_MONITORS.require(self.actor, "read the metrics")
        return HttpResponse(metrics.exposition(), content_type=metrics.MEDIA_TYPE)
