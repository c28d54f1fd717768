"""Create orders and receipts on PostgreSQL. `serialno apply` defines their series."""

import sqlalchemy as sa
from alembic import op

revision = "orders"
down_revision = "invoices"


def upgrade() -> None:
    if op.get_context().dialect.name != "postgresql":
        return
    op.create_table(
        "orders",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("item", sa.String, nullable=False),
        sa.Column(
            "number",
            sa.String,
            nullable=False,
            unique=True,
            server_default=sa.text("next_number('order'::text)"),
        ),
    )

    op.create_table(
        "receipt",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("shop_id", sa.Integer, nullable=False),
        sa.Column("number", sa.String),
        sa.UniqueConstraint("shop_id", "number", name="receipt_number_key"),
    )
