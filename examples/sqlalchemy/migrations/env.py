from alembic import context

from invoices import Base, engine

if engine.dialect.name == "postgresql":
    import orders  # noqa: F401


def include_name(name: str | None, type_: str, parents: object) -> bool:
    """On MySQL serialno's tables sit beside the application's, and Alembic would drop them."""
    return not (type_ == "table" and (name == "sequence" or str(name).startswith("serialno_")))


with engine.connect() as connection:
    context.configure(
        connection,
        target_metadata=Base.metadata,
        include_name=include_name,
        compare_server_default=True,
    )
    with context.begin_transaction():
        context.run_migrations()
