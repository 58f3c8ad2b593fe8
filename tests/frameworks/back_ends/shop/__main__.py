"""Django REST framework on SQLite, at /orders/. Its one client sends `Authorization: Token practice`,
or a JWT that lives for 5 s, which /token/ gives for the username acme and the password practice."""

import os
from datetime import timedelta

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
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    SIMPLE_JWT={"ACCESS_TOKEN_LIFETIME": timedelta(seconds=5), "SIGNING_KEY": "k" * 33},
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [
            "rest_framework.authentication.TokenAuthentication",
            "rest_framework_simplejwt.authentication.JWTAuthentication",
        ],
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
    user = User.objects.filter(username="acme").first() or User.objects.create_user("acme", password="practice")
    Token.objects.get_or_create(key="practice", user=user)
    call_command("runserver", "127.0.0.1:" + os.environ["PORT"], use_reloader=False)


main()
