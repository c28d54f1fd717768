//! The serialno extension for PostgreSQL.

pgrx::pg_module_magic!();
