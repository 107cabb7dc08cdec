from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class LedgerConfig(AppConfig):
    name = "guardrails.ledger"

    def ready(self) -> None:
        autodiscover_modules("events")
        autodiscover_modules("verified")
