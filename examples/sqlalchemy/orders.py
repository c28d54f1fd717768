"""A number from a column default, and one given at commit. Both need PostgreSQL."""

from sqlalchemy import UniqueConstraint, insert, text
from sqlalchemy.orm import Mapped, Session, mapped_column

from invoices import Base, engine


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(primary_key=True)
    item: Mapped[str]
    # Spelt as PostgreSQL prints it. Alembic would compare any other spelling by running it.
    number: Mapped[str] = mapped_column(
        unique=True, server_default=text("next_number('order'::text)")
    )


class Receipt(Base):
    __tablename__ = "receipt"
    __table_args__ = (UniqueConstraint("shop_id", "number", name="receipt_number_key"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    shop_id: Mapped[int]
    number: Mapped[str | None]


def main() -> None:
    with Session(engine) as session:
        order = Order(item="tea")
        session.add(order)
        session.flush()
        print("order", order.number)

        rows = [{"item": "milk"}, {"item": "sugar"}]
        statement = insert(Order).returning(Order.number, sort_by_parameter_order=True)
        print("orders", *session.scalars(statement, rows))

        receipt = Receipt(shop_id=7)
        session.add(receipt)
        session.commit()
        session.refresh(receipt)
        print("receipt", receipt.number)


if __name__ == "__main__":
    main()
