"""Create invoices. `serialno apply` attaches their series."""

import sqlalchemy as sa
from alembic import op

revision = "invoices"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "invoice",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("tenant_id", sa.Uuid, nullable=False),
        sa.Column("issued_on", sa.Date, nullable=False),
        sa.Column("number", sa.String(32), nullable=False),
        sa.UniqueConstraint("tenant_id", "number", name="invoice_number_key"),
    )
