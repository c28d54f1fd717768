from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Invoice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant_id", models.UUIDField()),
                ("issued_on", models.DateField()),
                ("number", models.CharField(db_default="", editable=False, max_length=32)),
            ],
            options={
                "db_table": "invoice",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant_id", "number"), name="invoice_number_key"
                    )
                ],
            },
        ),
    ]
