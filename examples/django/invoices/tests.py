from datetime import date
from uuid import UUID

from django.test import TestCase

from invoices.models import Invoice


class InvoiceTests(TestCase):
    """Each test is rolled back, which gives its gapless numbers back to the next."""

    def setUp(self) -> None:
        self.invoice = Invoice.objects.create(tenant_id=UUID(int=1), issued_on=date(2027, 3, 1))

    def test_the_first_invoice_is_number_one(self) -> None:
        self.assertEqual(Invoice.objects.get().number, "INV-2027-000001")

    def test_a_second_save_keeps_the_number(self) -> None:
        self.invoice.save()
        self.assertEqual(Invoice.objects.get().number, "INV-2027-000001")
