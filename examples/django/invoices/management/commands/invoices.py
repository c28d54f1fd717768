from datetime import date
from uuid import UUID

from django.core.management import BaseCommand
from django.db import connection, transaction

from invoices.models import Invoice


class Command(BaseCommand):
    @transaction.atomic
    def handle(self, *args: object, **options: object) -> None:
        acme = UUID("6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11")
        globex = UUID("b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22")
        day = date(2027, 3, 1)

        invoice = Invoice.objects.create(tenant_id=acme, issued_on=day)
        if not connection.features.can_return_columns_from_insert:
            invoice.refresh_from_db(fields=["number"])
        print("invoice", invoice.number)

        names_its_key = connection.features.supports_update_conflicts_with_target
        Invoice.objects.bulk_create(
            [Invoice(id=invoice.id, tenant_id=acme, issued_on=date(2027, 3, 2))],
            update_conflicts=True,
            update_fields=["issued_on"],
            unique_fields=["id"] if names_its_key else None,
        )
        invoice.refresh_from_db()
        print("upsert", invoice.number)

        invoices = [Invoice(tenant_id=tenant, issued_on=day) for tenant in (acme, acme, globex)]
        if connection.features.can_return_rows_from_bulk_insert:
            Invoice.objects.bulk_create(invoices)
        else:
            # On MySQL bulk_create sets no primary keys to find the rows by.
            for invoice in invoices:
                invoice.save()
                invoice.refresh_from_db(fields=["number"])
        print("invoices", *(invoice.number for invoice in invoices))

        with connection.cursor() as cursor:
            cursor.execute("SELECT next_number(%s, %s, %s)", ["quote", 7, day])
            print("quote", *cursor.fetchone())
