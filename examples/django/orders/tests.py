from django.db import connection
from django.test import TestCase

from orders.models import Order, Receipt


class OrderTests(TestCase):
    def setUp(self) -> None:
        # No rollback gives a concurrent series' numbers back.
        with connection.cursor() as cursor:
            cursor.execute("SELECT serialno.forget_series('order')")

    def test_the_first_order_is_number_one(self) -> None:
        self.assertEqual(Order.objects.create(item="tea").number, "ORD-000001")

    def test_validation_takes_no_number(self) -> None:
        Order.objects.create(item="tea")
        order = Order(item="milk")
        order.full_clean()
        order.save()
        self.assertEqual(order.number, "ORD-000002")


class ReceiptTests(TestCase):
    def test_a_receipt_is_numbered_at_commit(self) -> None:
        Receipt.objects.create(shop_id=7)
        self.assertIsNone(Receipt.objects.get().number)
        # A TestCase never commits. This runs what a commit would.
        connection.check_constraints()
        self.assertEqual(Receipt.objects.get().number, "R-0001")
