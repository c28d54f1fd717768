//! The SQL that `core` compiles gives what its Rust gives, on real servers with awkward settings.

/// Declares each test as `NAME::postgres`, `NAME::mariadb` and `NAME::mysql`.
macro_rules! on_every_server {
    ($(fn $name:ident($lab:ident) $body:block)+) => {$(
        fn $name($lab: &$crate::lab::Lab) $body

        mod $name {
            use serialno_tests::site::Edition;

            #[test]
            fn postgres() {
                super::$name(&$crate::lab::Lab::new(Edition::Hosted));
            }

            #[test]
            #[cfg_attr(not(has_mariadb), ignore = "skipped: no such server")]
            fn mariadb() {
                super::$name(&$crate::lab::Lab::new(Edition::MariaDb));
            }

            #[test]
            #[cfg_attr(not(has_mysql), ignore = "skipped: no such server")]
            fn mysql() {
                super::$name(&$crate::lab::Lab::new(Edition::MySql));
            }
        }
    )+};
}

mod dates;
mod lab;
mod numbers;
mod random;
mod settings;
