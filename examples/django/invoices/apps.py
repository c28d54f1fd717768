import os
import subprocess
from urllib.parse import urlsplit

from django.apps import AppConfig
from django.conf import settings
from django.db import connections
from django.db.models.signals import post_migrate


def apply_series(using: str, **kwargs: object) -> None:
    """Sets up serialno in the database that Django has migrated, which may be a test run's."""
    connection = connections[using]
    if "invoice" not in connection.introspection.table_names():
        return
    name = connection.settings_dict["NAME"]
    url = urlsplit(os.environ["DATABASE_URL"])._replace(path=name).geturl()
    for arguments in (["migrate"], ["apply", settings.SERIALNO_FILE]):
        subprocess.run(["serialno", *arguments], env=os.environ | {"DATABASE_URL": url}, check=True)


class InvoicesConfig(AppConfig):
    name = "invoices"

    def ready(self) -> None:
        post_migrate.connect(apply_series, sender=self)
