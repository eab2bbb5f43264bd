"""Django settings. Everything that differs between machines comes from the environment."""

import gc
import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from simulacra_site.logs import logging_settings
from simulacra_site.workspace import Workspace, base_url, time_zone

django_stubs_ext.monkeypatch()
# By default Python looks for garbage after every 700 new objects, which slows every start.
gc.set_threshold(50_000)

WORKSPACE = Workspace.from_environment()
# A wheel carries templates/ and static/ inside the package; a checkout keeps them beside it.
_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = WORKSPACE.secret_key()
DEBUG = os.environ.get("SIMULACRA_DEBUG") == "1"
BASE_URL = base_url()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(BASE_URL).hostname]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
CSRF_FAILURE_VIEW = "simulacra_site.pages.failures.stale_form"
if BASE_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    # The proxy that ends TLS sets this header. Health checks come from beside it.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SECURE_SSL_HOST = urlsplit(BASE_URL).netloc
    # Under the year that browsers' preload lists ask for, so that nobody can bind a lab's domain for good.
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_rq",
    "pgtrigger",
    "simulacra_site.schema",
    "simulacra_site.pages",
    "simulacra_site.accounts",
    "simulacra_site.jobs",
    "simulacra_site.llm",
    "characters",
    "characters.workshop",
    "characters.interviews",
    "characters.interviews.sittings",
    "simulation",
    "experiments",
    "experiments.library",
    "experiments.validation",
    "experiments.matches",
    "experiments.waves",
    "judging",
    "simulacra_site.privacy",
    "simulacra_site.transfer",
    "simulacra_site.api",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "simulacra_site.logs.request_log",
    "simulacra_site.pages.headers.page_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "simulacra_site.pages.sizes.size_limit",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "simulacra_site.accounts.access.AccessMiddleware",
    "simulacra_site.pages.failures.UserErrorMiddleware",
    "simulacra_site.privacy.middleware.PrivacyMiddleware",
]

ROOT_URLCONF = "simulacra_site.urls"
WSGI_APPLICATION = "simulacra_site.wsgi.application"
FORM_RENDERER = "simulacra_site.pages.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "simulacra_site.pages.templatetags.pages",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "simulacra_site.accounts.access.page_context",
            ],
        },
    }
]

DATABASES = {"default": dj_database_url.parse(WORKSPACE.database_url, conn_max_age=60, conn_health_checks=True)}
# The only style that psycopg reads. A lab's own server may be set to another.
os.environ["PGDATESTYLE"] = "ISO"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# No timeout: a job keeps its own lease, and RQ's 180 s default is shorter than one slow model call.
_QUEUE = {"URL": WORKSPACE.redis_url, "DEFAULT_TIMEOUT": -1, "SERIALIZER": "rq.serializers.JSONSerializer"}
RQ_QUEUES = {"work": _QUEUE, "chat": _QUEUE}
# The most trials that one worker keeps in flight. A run that asks for more is shared between workers.
WORKER_CONCURRENCY = max(1, int(os.environ.get("SIMULACRA_WORKER_CONCURRENCY") or 128))
# Functions that every worker calls once a minute, for work that falls due by the clock.
ROUTINES = [
    "simulacra_site.transfer.importing.discard_stale_uploads",
    "experiments.waves.mailing.remind_those_due",
    "simulacra_site.llm.held_vectors.discard_spent",
    "simulacra_site.local.hosting.beat",
]
# Slow to import, so other processes leave it until it is used. A worker should not keep its first call waiting.
WORKER_PRELOADS = ["aiohttp", "openai"]
WORKER_MEGABYTES = int(os.environ.get("SIMULACRA_WORKER_MEGABYTES") or 300)
RQ = {"WORKER_CLASS": "simulacra_site.jobs.worker.Worker", "COMMIT_MODE": "auto"}

# Says whose material may go to which endpoint: see simulacra_site.llm.guard.
SUBJECT_RULE = "characters.interviews.clearance.clearances"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "home"
OIDC_ISSUER = os.environ.get("SIMULACRA_OIDC_ISSUER", "").strip().rstrip("/")
OIDC_CLIENT_ID = os.environ.get("SIMULACRA_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("SIMULACRA_OIDC_CLIENT_SECRET", "")
OIDC_NAME = os.environ.get("SIMULACRA_OIDC_NAME") or "your university"
# Where a researcher may have the server fetch a repository from.
GIT_HOSTS = (os.environ.get("SIMULACRA_GIT_HOSTS") or "github.com gitlab.com codeberg.org").replace(",", " ").split()

EMAIL_HOST = os.environ.get("SIMULACRA_SMTP_HOST", "")
EMAIL_PORT = int(os.environ.get("SIMULACRA_SMTP_PORT") or 587)
EMAIL_HOST_USER = os.environ.get("SIMULACRA_SMTP_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("SIMULACRA_SMTP_PASSWORD", "")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and os.environ.get("SIMULACRA_SMTP_TLS") != "off"
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = os.environ.get("SIMULACRA_MAIL_FROM") or EMAIL_HOST_USER or "simulacra@localhost"

STATIC_URL = "/static/"
# Swagger UI comes from django-ninja's folder. As an installed app, ninja would be imported at every start.
STATICFILES_DIRS = [ASSETS / "static", Path(str(getattr(find_spec("ninja"), "origin", ""))).with_name("static")]
# Served from where they lie, so that installing needs no collectstatic step.
WHITENOISE_USE_FINDERS = True

# A reviewer posts a whole life story, or every memory of one, in a single form.
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

LANGUAGE_CODE = "en-gb"
TIME_ZONE = time_zone()
USE_TZ = True

TEST_RUNNER = "simulacra_site.pytest_runner.PytestRunner"

LOGGING = logging_settings()
