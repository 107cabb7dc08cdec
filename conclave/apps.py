from django.apps import AppConfig


class ConclaveConfig(AppConfig):
    name = "conclave"
