"""The Django shop of tests/frameworks behind Django OAuth Toolkit. /oauth/token/ gives tokens for the client
credentials "admin" and "practice-password"."""

import os

import django
from django.conf import settings
from django.core.management import call_command
from django.urls import include, path

urlpatterns = []
settings.configure(
    SECRET_KEY="only for tests on loopback",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider", "shop"],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "product.sqlite"}},
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["oauth2_provider.contrib.rest_framework.OAuth2Authentication"],
        "DEFAULT_PERMISSION_CLASSES": ["oauth2_provider.contrib.rest_framework.TokenHasReadWriteScope"],
        "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    },
)
django.setup()


def main() -> None:
    from oauth2_provider.models import Application
    from shop.urls import router

    urlpatterns.extend([*router.urls, path("oauth/", include("oauth2_provider.urls"))])
    call_command("migrate", run_syncdb=True, verbosity=0)
    Application.objects.create(
        client_id="admin",
        client_secret="practice-password",
        client_type=Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_CLIENT_CREDENTIALS,
    )
    call_command("runserver", "127.0.0.1:" + os.environ["PORT"], use_reloader=False)


main()
