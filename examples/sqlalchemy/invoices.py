"""Invoices numbered for each tenant, on PostgreSQL or MySQL."""

import os
from datetime import date
from uuid import UUID

from sqlalchemy import FetchedValue, String, UniqueConstraint, create_engine, func
from sqlalchemy.dialects import mysql, postgresql
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

engine = create_engine(os.environ["DATABASE_URL"])


class Base(DeclarativeBase):
    pass


class Invoice(Base):
    __tablename__ = "invoice"
    __table_args__ = (UniqueConstraint("tenant_id", "number", name="invoice_number_key"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    tenant_id: Mapped[UUID]
    issued_on: Mapped[date]
    number: Mapped[str] = mapped_column(String(32), server_default=FetchedValue())


def upsert(session: Session, values: dict[str, object]) -> None:
    change = {"issued_on": values["issued_on"]}
    if engine.dialect.name == "postgresql":
        insert = postgresql.insert(Invoice).values(values)
        session.execute(insert.on_conflict_do_update(index_elements=["id"], set_=change))
    else:
        session.execute(mysql.insert(Invoice).values(values).on_duplicate_key_update(change))


def main() -> None:
    acme = UUID("6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11")
    globex = UUID("b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22")
    day = date(2027, 3, 1)

    with Session(engine) as session, session.begin():
        invoice = Invoice(tenant_id=acme, issued_on=day)
        session.add(invoice)
        session.flush()
        print("invoice", invoice.number)

        upsert(session, {"id": invoice.id, "tenant_id": acme, "issued_on": date(2027, 3, 2)})
        session.refresh(invoice)
        print("upsert", invoice.number)

        invoices = [Invoice(tenant_id=tenant, issued_on=day) for tenant in (acme, acme, globex)]
        session.add_all(invoices)
        session.flush()
        print("invoices", *(invoice.number for invoice in invoices))

        quote = session.scalar(func.next_number("quote", 7, day))
        print("quote", quote)


if __name__ == "__main__":
    main()
