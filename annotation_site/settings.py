"""The one settings module. docs/operating.md lists the variables that it reads."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from annotation_site import environment

HOME = environment.home()
FEATURE_CACHE = HOME / "features"
SECRET_KEY = environment.secret_key(HOME)
DATABASES = {"default": environment.database(HOME)}
REDIS_URL = os.environ.get("REDIS_URL", "")

PUBLIC_URL = environment.public_url()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(PUBLIC_URL).hostname or "localhost"]

# We do not speak TLS ourselves, so an https address means that one proxy stands in front.
BEHIND_PROXY = PUBLIC_URL.startswith("https://")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

DEBUG = False
ROOT_URLCONF = "annotation_site.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "hits",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "hits.web.address.chosen_address",
    "django.middleware.security.SecurityMiddleware",
    "hits.web.compression.RatingFilesGZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "hits.web.policy.content_security_policy",
    "annotation_site.outages.OutageMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

STORAGES = {
    "default": environment.storage(HOME),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

LOGIN_URL = "login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AXES_HANDLER = "annotation_site.logins.Handler"
AXES_USERNAME_CALLABLE = "annotation_site.logins.username"
AXES_CLIENT_IP_CALLABLE = "annotation_site.logins.address"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_SENSITIVE_PARAMETERS = ["username", "next"]  # `next` may be a one-time link.
AXES_DISABLE_ACCESS_LOG = AXES_RESET_ON_SUCCESS = True
AXES_LOCK_OUT_AT_FAILURE = AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
# The login page reports a lockout itself, so raters' requests need not pass axes' middleware.
SILENCED_SYSTEM_CHECKS = ["axes.W002"]

# Views that take files add a handler once they know who is asking, so strangers can upload nothing.
FILE_UPLOAD_HANDLERS: list[str] = []
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["hits.api.authentication.BearerToken"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "hits.api.errors.handle",
    "NUM_PROXIES": int(BEHIND_PROXY),
}

SPECTACULAR_SETTINGS = {
    "TITLE": "actionvec",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # choices stay with their field, where they need no name
    "SERVE_INCLUDE_SCHEMA": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "annotation_site.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # These would warn of every 4xx reply and every mistyped password.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "axes": {"level": "ERROR"}},
}
