from django.urls import include, path

from hydra_console.api.routes.envoy import Chat
from hydra_console.api.routes.metrics import Metrics
from hydra_console.health.views import healthz, readyz

urlpatterns = [
    path("healthz", healthz),
    path("readyz", readyz),
    path("metrics", Metrics.as_view()),
    path("v1/chat", Chat.as_view()),
    path("api/v1/", include("hydra_console.api.urls")),
    path("", include("hydra_console.web.urls")),
]

handler404 = "hydra_console.web.views.errors.not_found"
