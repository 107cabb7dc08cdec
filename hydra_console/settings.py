"""Every setting comes from the environment. `NAME_FILE` reads a value from a file instead."""

import logging
import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext
from django.utils.functional import lazy
from environs import EnvError, FileAwareEnv, validate

from hydra_console.runtime import home

django_stubs_ext.monkeypatch()
env = FileAwareEnv(strip_whitespace=True)
PACKAGE = Path(__file__).resolve().parent


@env.parser_for("networks")
def parse_networks(listed: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(each) for each in listed.replace(",", " ").split()]
    except ValueError as error:
        raise EnvError(f"Expected networks such as 10.0.0.0/8,127.0.0.1 ({error})") from None


# The console's own

HYDRA_HOME = home.locate()
HYDRA_KEYS = Path(env.str("HYDRA_KEYS", "") or HYDRA_HOME / "keys").expanduser().resolve()
HYDRA_BASE_URL = env.str(
    "HYDRA_BASE_URL",
    "",
    validate=validate.Regexp(
        r"(https?://[^/\s]+/?)?$",
        error="Expected an address such as https://hydra.example.org, with no path: the console "
        "needs a host name or a port of its own",
    ),
).rstrip("/")
HYDRA_PLAYBOOK = env.str("HYDRA_PLAYBOOK", "")
HYDRA_COMMITTER_EMAIL = env.str(
    "HYDRA_COMMITTER_EMAIL",
    "chronicle@hydra.invalid",
    validate=validate.Regexp(
        r"[\w.+\[\]-]+@[\w.-]+\Z", error="Expected one address, such as hydra@example.org"
    ),
)
HYDRA_TOOLCHAINS = tuple(
    Path(folder).expanduser().absolute()
    for folder in env.str("HYDRA_TOOLCHAINS", "").split(":")
    if folder
)
HYDRA_AGENT_DAILY_MIB = env.int("HYDRA_AGENT_DAILY_MIB", 2048, validate=validate.Range(min=0))
HYDRA_RATE_LIMIT = env.int("HYDRA_RATE_LIMIT", 500, validate=validate.Range(min=0))
HYDRA_VERIFY_SECONDS = env.int("HYDRA_VERIFY_SECONDS", 30, validate=validate.Range(min=1))
HYDRA_WEB_PROCESSES = env.int("HYDRA_WEB_PROCESSES", 1, validate=validate.Range(min=1))

# Django

DEBUG = env.bool("HYDRA_DEBUG", False)
SECRET_KEY = lazy(home.secret_key, str)(HYDRA_KEYS)
ROOT_URLCONF = "hydra_console.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "template_partials",
    "guardrails.ledger",
    "guardrails.accounts",
    "guardrails.approvals",
    "guardrails.autonomy",
    "guardrails.promotions",
    "guardrails.playbooks",
    "conclave",
    "guardrails.verification",
    "hydra_console.api",
    "hydra_console.cli",
    "hydra_console.health",
    "hydra_console.oversight",
    "hydra_console.web",
    "hydra_console.integrations",
]

COMMON_MIDDLEWARE = [
    "hydra_console.runtime.logs.identify_requests",
    "django.middleware.security.SecurityMiddleware",
]
BROWSER_MIDDLEWARE = [
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "hydra_console.web.middleware.ShowRefusals",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
MIDDLEWARE = [
    *COMMON_MIDDLEWARE,
    "hydra_console.api.middleware.skip_browser_middleware_for_api",
    *BROWSER_MIDDLEWARE,
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package when installed from a wheel, and beside it in a checkout.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "template_partials.templatetags.partials",
                "hydra_console.web.templatetags.components",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

log_level = env.log_level("HYDRA_LOG_LEVEL", logging.WARNING)
log_format = env.str("HYDRA_LOG_FORMAT", "plain", validate=validate.OneOf(["plain", "json"]))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "hydra_console.runtime.logs.Plain"},
        "json": {"()": "hydra_console.runtime.logs.JSON"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": log_format}},
    # Below warnings, libraries log the addresses that they call, and a webhook's is its secret.
    "root": {"handlers": ["stderr"], "level": max(log_level, logging.WARNING)},
    "loggers": {
        **{name: {"level": log_level} for name in ("hydra_console", "guardrails", "conclave")},
        "hydra_console.cli": {"level": min(log_level, logging.INFO)},  # what has started
        "django": {"handlers": [], "level": "NOTSET"},
        # A refusal is an answer, and no fault of the server's.
        "django.request": {"level": "ERROR", "filters": ["faults"]},
    },
    "filters": {"faults": {"()": "hydra_console.runtime.logs.Faults"}},
}

# The database

DATABASE_URL = env.str(
    "DATABASE_URL",
    "",
    validate=validate.Regexp(
        r"$|(postgres|postgresql|sqlite)://", error="Expected a postgresql:// or sqlite:// address"
    ),
)
database: dict[str, Any] = (
    dict(dj_database_url.parse(DATABASE_URL))
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HYDRA_HOME / "console.sqlite3"}
)
if database["ENGINE"] == "django.db.backends.sqlite3":
    database["OPTIONS"] = {
        # A deferred transaction fails at once if another writer got in first; this one waits.
        "transaction_mode": "IMMEDIATE",
        "timeout": 8,  # as guardrails.ledger.lock.LONGEST_WAIT
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    # Celery would connect for each task, and SQLite reads the whole schema at every connection.
    CELERY_DB_REUSE_MAX = 1000
DATABASES = {"default": {**database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

# The broker

REDIS_URL = env.str(
    "REDIS_URL",
    "",
    validate=validate.Regexp(
        r"$|(rediss?://[^/?\s]+(/\d*)?|redis\+socket:///[^?\s]+)(\?\S*)?$",
        error="Expected an address such as redis://127.0.0.1:6379/0",
    ),
)
CELERY_BROKER_URL = REDIS_URL or "filesystem://localhost"
if not REDIS_URL:
    CELERY_BROKER_TRANSPORT = "hydra_console.runtime.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HYDRA_HOME / "broker" / "messages"),
        "data_folder_out": str(HYDRA_HOME / "broker" / "messages"),
        "control_folder": str(HYDRA_HOME / "broker" / "control"),
        "polling_interval": 0.5,
    }
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5}
if REDIS_URL.startswith("rediss:"):
    # Left to itself, Celery takes any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_ROUTES = {"guardrails.playbooks.tasks.advance": {"queue": "audits"}}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

# Notifications and MLflow

HYDRA_ALLOWED_NETWORKS = env.networks("HYDRA_ALLOWED_NETWORKS", "")
HYDRA_MAIL_FROM = env.str(
    "HYDRA_MAIL_FROM",
    "",
    validate=validate.Regexp(
        r"$|[^\s<>@]+@[^\s<>@]+$|.* <[^\s<>@]+@[^\s<>@]+>$",
        error="Expected an address such as hydra@example.org",
    ),
)
HYDRA_SMTP_HOST = env.str("HYDRA_SMTP_HOST", "")
HYDRA_SMTP_PORT = env.int("HYDRA_SMTP_PORT", 0, validate=validate.Range(0, 65535))
HYDRA_SMTP_SECURITY = env.str(
    "HYDRA_SMTP_SECURITY", "starttls", validate=validate.OneOf(["starttls", "tls", "none"])
)
HYDRA_SMTP_USER = env.str("HYDRA_SMTP_USER", "")
HYDRA_SMTP_PASSWORD = env.str("HYDRA_SMTP_PASSWORD", "")

# Signing in

AUTH_USER_MODEL = "accounts.Person"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {
        "NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["name"]},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "inbox"
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_FORM_FIELD = "username"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True

# Single sign-on

HYDRA_OIDC_ISSUER = env.str(
    "HYDRA_OIDC_ISSUER",
    "",
    validate=validate.Regexp(
        r"$|https://[^/\s]+\S*$|http://(localhost|127\.0\.0\.1)(:\d+)?(/\S*)?$",
        error="Expected an https:// address; http:// will do only on this machine",
    ),
)
if HYDRA_OIDC_ISSUER:
    HYDRA_OIDC_CLIENT_ID = env.str("HYDRA_OIDC_CLIENT_ID", validate=validate.Length(min=1))
    HYDRA_OIDC_CLIENT_SECRET = env.str("HYDRA_OIDC_CLIENT_SECRET", validate=validate.Length(min=1))
HYDRA_OIDC_SCOPES = env.str("HYDRA_OIDC_SCOPES", "openid profile email")
HYDRA_OIDC_NAME_CLAIM = env.str("HYDRA_OIDC_NAME_CLAIM", "preferred_username")
HYDRA_OIDC_GROUPS_CLAIM = env.str("HYDRA_OIDC_GROUPS_CLAIM", "groups")


def _groups(text: str) -> set[str]:
    """An LDAP name has commas of its own, so a list that holds one is split at semicolons."""
    has_ldap_name = re.search(r"=.*, ?(cn|ou|dc|o)=", text, re.IGNORECASE)
    return {*map(str.strip, text.split(";" if has_ldap_name else ","))} - {""}


HYDRA_OIDC_GROUPS = {
    role: _groups(env.str(f"HYDRA_OIDC_{role.upper()}_GROUPS", ""))
    for role in ("viewer", "supervisor", "admin")
}
if HYDRA_OIDC_ISSUER and not any(HYDRA_OIDC_GROUPS.values()):
    raise EnvError(
        "Single sign-on would admit nobody. Set HYDRA_OIDC_ADMIN_GROUPS, "
        "HYDRA_OIDC_SUPERVISOR_GROUPS or HYDRA_OIDC_VIEWER_GROUPS."
    )

# Browsers

# No link for a person is built from the Host header, so until an address is set any name will do.
ALLOWED_HOSTS = (
    [urlsplit(HYDRA_BASE_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
    if HYDRA_BASE_URL
    else ["*"]
)
CSRF_TRUSTED_ORIGINS = [HYDRA_BASE_URL] if HYDRA_BASE_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HYDRA_BASE_URL.startswith("https://")
SESSION_COOKIE_NAME = "hydra_session"
CSRF_COOKIE_NAME = "hydra_csrf"
APPEND_SLASH = False
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# Behind a TLS proxy

HYDRA_TRUSTED_PROXIES = env.networks("HYDRA_TRUSTED_PROXIES", "")
if HYDRA_BASE_URL.startswith("https://"):
    SECURE_HSTS_SECONDS = env.int("HYDRA_HSTS_SECONDS", 31536000, validate=validate.Range(min=0))
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Whether browsers preload a domain is for its owner to say, and not for one service on it.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
    # Until a proxy is believed every request looks plain, and a redirect would never end.
    SECURE_SSL_REDIRECT = bool(HYDRA_TRUSTED_PROXIES)
    SECURE_SSL_HOST = urlsplit(HYDRA_BASE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)/?$"]

# The API

DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["hydra_console.api.authentication.BearerAuthentication"],
    "DEFAULT_THROTTLE_CLASSES": ["hydra_console.api.authentication.KeyThrottle"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "hydra_console.api.parsing.AlwaysJSON",
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "hydra_console.api.problems.handle",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Hydra Console",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Errors are RFC 9457 problems.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "(/api)?/v1",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": [],
}
