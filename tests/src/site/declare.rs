//! Stating a test once for every edition.

/// Declares each test as `NAME::extension`, `NAME::hosted`, `NAME::mariadb` and `NAME::mysql`.
///
/// The test gets a new [`Site`](crate::site::Site). One marked `#[needs(WHAT)]` is skipped on the
/// editions that lack `at_commit`, `postgres`, `merge`, `icu`, `mysql`, `extension` or `sql_edition`.
///
/// ```ignore
/// on_every_edition! {
///     #[needs(at_commit)]
///     fn a_row_is_numbered_by_its_commit(site) { … }
/// }
/// ```
#[macro_export]
macro_rules! on_every_edition {
    ($($(#[doc = $doc:literal])* $(#[needs($need:ident)])? fn $name:ident($site:ident) $body:block)+) => {$(
        $(#[doc = $doc])*
        fn $name($site: &$crate::site::Site) $body

        mod $name {
            $crate::on_every_edition!(@editions $name $($need)?);
        }
    )+};

    (@editions $name:ident) => {
        $crate::on_every_edition!(@each $name all(), all(), all(), "");
    };
    (@editions $name:ident at_commit) => {
        $crate::on_every_edition!(@each $name all(), all(), any(), "skipped: MySQL has no at_commit");
    };
    (@editions $name:ident postgres) => {
        $crate::on_every_edition!(@each $name all(), all(), any(), "skipped: needs PostgreSQL");
    };
    (@editions $name:ident merge) => {
        $crate::on_every_edition!(@each $name has_postgres_15, has_postgres_15, any(), "skipped: needs MERGE");
    };
    (@editions $name:ident icu) => {
        $crate::on_every_edition!(@each $name has_icu, has_icu, any(), "skipped: needs PostgreSQL with ICU");
    };
    (@editions $name:ident mysql) => {
        $crate::on_every_edition!(@each $name any(), any(), all(), "skipped: needs MySQL or MariaDB");
    };
    (@editions $name:ident extension) => {
        $crate::on_every_edition!(@each $name all(), any(), any(), "skipped: needs the extension");
    };
    (@editions $name:ident sql_edition) => {
        $crate::on_every_edition!(@each $name any(), all(), all(), "skipped: needs a SQL edition");
    };

    (@each $name:ident $extension:meta, $hosted:meta, $mysql:meta, $lack:literal) => {
        $crate::on_every_edition!(@one $name extension Extension, all(), $extension, $lack);
        $crate::on_every_edition!(@one $name hosted Hosted, all(), $hosted, $lack);
        $crate::on_every_edition!(@one $name mariadb MariaDb, has_mariadb, $mysql, $lack);
        $crate::on_every_edition!(@one $name mysql MySql, has_mysql, $mysql, $lack);
    };

    (@one $name:ident $label:ident $edition:ident, $server:meta, $able:meta, $lack:literal) => {
        #[test]
        #[cfg_attr(not($able), ignore = $lack)]
        #[cfg_attr(all($able, not($server)), ignore = "skipped: no such server")]
        fn $label() {
            super::$name(&$crate::site::Site::new($crate::site::Edition::$edition));
        }
    };
}
