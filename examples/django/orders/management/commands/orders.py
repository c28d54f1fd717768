from django.core.management import BaseCommand
from django.db import transaction

from orders.models import Order, Receipt


class Command(BaseCommand):
    def handle(self, *args: object, **options: object) -> None:
        with transaction.atomic():
            order = Order.objects.create(item="tea")
            print("order", order.number)

            orders = Order.objects.bulk_create([Order(item="milk"), Order(item="sugar")])
            print("orders", *(order.number for order in orders))

            receipt = Receipt.objects.create(shop_id=7)
        receipt.refresh_from_db(fields=["number"])
        print("receipt", receipt.number)
