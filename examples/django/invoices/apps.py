import os
import subprocess
from urllib.parse import urlsplit

from django.apps import AppConfig
from django.conf import settings
from django.db import connections
from django.db.models.signals import post_migrate, pre_migrate


def serialno(using: str, *arguments: str) -> None:
    """Runs the command on the database that Django migrates, which may be a test run's."""
    name = connections[using].settings_dict["NAME"]
    url = urlsplit(os.environ["DATABASE_URL"])._replace(path=name).geturl()
    subprocess.run(["serialno", *arguments], env=os.environ | {"DATABASE_URL": url}, check=True)


def install(using: str, **kwargs: object) -> None:
    serialno(using, "migrate")


def apply_series(using: str, **kwargs: object) -> None:
    if "invoice" in connections[using].introspection.table_names():
        for file in settings.SERIALNO_FILES:
            serialno(using, "apply", str(file))


class InvoicesConfig(AppConfig):
    name = "invoices"

    def ready(self) -> None:
        pre_migrate.connect(install, sender=self)
        post_migrate.connect(apply_series, sender=self)
