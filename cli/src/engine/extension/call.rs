//! Calls of the extension's functions, as SQL.

use serialno_core::sql::Language;

/// `call!(f(a, b => c))` passes `a` and `c` as the arguments `a` and `b`, and leaves out a None.
macro_rules! call {
    ($function:ident($($name:ident $(=> $value:expr)?),* $(,)?)) => {{
        let arguments = [$((stringify!($name), call!(@value $name $($value)?))),*];
        $crate::engine::extension::call::statement(stringify!($function), &arguments)
    }};
    (@value $name:ident) => { call!(@value $name $name) };
    (@value $name:ident $value:expr) => { $crate::engine::extension::call::Argument::sql(&$value) };
}
pub(super) use call;

pub fn statement(function: &str, arguments: &[(&str, Option<String>)]) -> String {
    let named =
        |(name, value): &(&str, Option<String>)| Some(format!("\"{name}\" => {}", value.as_ref()?));
    let arguments: Vec<String> = arguments.iter().filter_map(named).collect();
    format!(
        "SELECT * FROM serialno.{function}({})",
        arguments.join(", ")
    )
}

pub trait Argument {
    fn sql(&self) -> Option<String>;
}

impl Argument for &str {
    fn sql(&self) -> Option<String> {
        Some(Language::Postgres.text(self))
    }
}

impl Argument for String {
    fn sql(&self) -> Option<String> {
        self.as_str().sql()
    }
}

impl<T: Argument> Argument for Option<T> {
    fn sql(&self) -> Option<String> {
        self.as_ref()?.sql()
    }
}

macro_rules! printed {
    ($($type:ty),+) => {$(
        impl Argument for $type {
            fn sql(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )+};
}

printed!(bool, i64, u64);
