"""Django REST framework on SQLite, at /orders/. Its one client sends `Authorization: Token practice`."""

import os

import django
from django.conf import settings
from django.core.management import call_command

settings.configure(
    SECRET_KEY="only for tests on loopback",
    ALLOWED_HOSTS=["127.0.0.1", "localhost"],
    ROOT_URLCONF="shop.urls",
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django_filters",
        "rest_framework",
        "rest_framework.authtoken",
        "shop",
    ],
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["FOLDER"] + "/shop.sqlite3"}},
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 1000,
    },
)
django.setup()


def main() -> None:
    from django.contrib.auth.models import User
    from rest_framework.authtoken.models import Token

    call_command("migrate", run_syncdb=True, verbosity=0)
    Token.objects.get_or_create(key="practice", user=User.objects.get_or_create(username="acme")[0])
    call_command("runserver", "127.0.0.1:" + os.environ["PORT"], use_reloader=False)


main()
