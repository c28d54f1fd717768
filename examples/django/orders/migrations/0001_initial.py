from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Order",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("item", models.TextField()),
                (
                    "number",
                    models.TextField(
                        db_default=models.Func(models.Value("order"), function="next_number"),
                        editable=False,
                        unique=True,
                    ),
                ),
            ],
            options={"db_table": "orders"},
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("shop_id", models.IntegerField()),
                ("number", models.TextField(editable=False, null=True)),
            ],
            options={
                "db_table": "receipt",
                "constraints": [
                    models.UniqueConstraint(fields=("shop_id", "number"), name="receipt_number_key")
                ],
            },
        ),
    ]
