from pathlib import Path

import dj_database_url
import pymysql

# mysqlclient, which Django asks for, works too and needs a C compiler.
pymysql.install_as_MySQLdb()

DATABASES = {"default": dj_database_url.config()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
EXAMPLES = Path(__file__).resolve().parent.parent
SERIALNO_FILES = [EXAMPLES / "serialno.toml"]

INSTALLED_APPS = ["invoices"]
if DATABASES["default"]["ENGINE"] == "django.db.backends.postgresql":
    INSTALLED_APPS.append("orders")
    SERIALNO_FILES.append(EXAMPLES / "postgres.toml")
