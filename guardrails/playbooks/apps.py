from django.apps import AppConfig


class PlaybooksConfig(AppConfig):
    name = "guardrails.playbooks"

    def ready(self) -> None:
        from guardrails.playbooks import tasks  # noqa: F401 (progress.call_worker finds it by name)
