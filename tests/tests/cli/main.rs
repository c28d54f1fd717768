//! The `serialno` command, on both engines.

/// Declares tests that run once on PostgreSQL and once on each MySQL server.
macro_rules! on_both_engines {
    ($(fn $name:ident($site:ident) $body:block)+) => {$(
        fn $name($site: &crate::site::Site) $body

        mod $name {
            use super::$name as test;

            #[test]
            fn mysql() {
                serialno_tests::mysql::on_each(|db| test(&crate::site::Site::mysql(db)));
            }

            #[test]
            fn postgres() {
                test(&crate::site::Site::postgres(&serialno_tests::pg::database()));
            }
        }
    )+};
}

mod apply;
mod connecting;
mod copy;
mod counters;
mod findings;
mod manual;
mod postgres;
mod site;
mod usage;

#[track_caller]
fn json(text: &str) -> serde_json::Value {
    text.parse().expect(text)
}
