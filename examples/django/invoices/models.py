"""Invoices numbered for each tenant, on PostgreSQL or MySQL."""

from django.db import models


class Invoice(models.Model):
    tenant_id = models.UUIDField()
    issued_on = models.DateField()
    # A db_default makes Django read the column back, and the trigger replaces an empty one.
    number = models.CharField(max_length=32, db_default="", editable=False)

    class Meta:
        db_table = "invoice"
        constraints = [
            models.UniqueConstraint(fields=["tenant_id", "number"], name="invoice_number_key")
        ]
