"""A number from a column default, and one given at commit. Both need PostgreSQL."""

from collections.abc import Collection

from django.db import models
from django.db.models import Func, Value


class Order(models.Model):
    item = models.TextField()
    number = models.TextField(
        db_default=Func(Value("order"), function="next_number"), unique=True, editable=False
    )

    class Meta:
        db_table = "orders"

    def validate_unique(self, exclude: Collection[str] | None = None) -> None:
        # Django would check an unsaved number by running its default, once for each row.
        super().validate_unique({"number", *(exclude or ())})


class Receipt(models.Model):
    shop_id = models.IntegerField()
    number = models.TextField(null=True, editable=False)

    class Meta:
        db_table = "receipt"
        constraints = [
            models.UniqueConstraint(fields=["shop_id", "number"], name="receipt_number_key")
        ]
