//! What a server said to some SQL.

use std::fmt::Debug;

/// Rows as text, with `NULL` for a null.
pub type Rows = Vec<Vec<String>>;

/// A driver's error.
pub trait Failure: Debug + Send + 'static {
    /// What a test gets to look at once it has expected the error.
    type Report;

    /// None for a lost connection.
    fn sqlstate(&self) -> Option<&str>;

    fn message(&self) -> String;

    /// Whether the server could have sent a hint, and sent none.
    fn lacks_hint(&self) -> bool;

    fn report(self) -> Self::Report;
}

/// Rows or an error. Each accessor panics, showing the SQL, on any other shape.
#[derive(Debug)]
pub struct Answer<E> {
    pub(super) sql: String,
    pub result: Result<Rows, E>,
}

impl<E: Failure> Answer<E> {
    /// The error's SQLSTATE. None after a success or a lost connection.
    pub fn sqlstate(&self) -> Option<&str> {
        self.result.as_ref().err()?.sqlstate()
    }

    #[track_caller]
    pub fn rows(self) -> Rows {
        match self.result {
            Ok(rows) => rows,
            Err(error) => match error.sqlstate() {
                Some(sqlstate) => panic!("{}\n{sqlstate}: {}", self.sql, error.message()),
                None => panic!("{}\n{error:?}", self.sql),
            },
        }
    }

    /// Every value, row by row.
    #[track_caller]
    pub fn texts(self) -> Vec<String> {
        self.rows().concat()
    }

    /// The only value.
    #[track_caller]
    pub fn text(self) -> String {
        let sql = self.sql.clone();
        let mut values = self.texts();
        assert!(values.len() == 1, "{sql}\nexpected one value: {values:?}");
        values.remove(0)
    }

    /// Every value, row by row.
    #[track_caller]
    pub fn ints(self) -> Vec<i64> {
        let values = self.texts();
        match values.iter().map(|value| value.parse()).collect() {
            Ok(numbers) => numbers,
            Err(_) => panic!("expected numbers: {values:?}"),
        }
    }

    /// The only value.
    #[track_caller]
    pub fn int(self) -> i64 {
        let value = self.text();
        match value.parse() {
            Ok(number) => number,
            Err(_) => panic!("expected a number: {value:?}"),
        }
    }

    /// The only value.
    #[track_caller]
    pub fn bool(self) -> bool {
        match &*self.text() {
            "t" | "1" => true,
            "f" | "0" => false,
            other => panic!("expected a boolean: {other}"),
        }
    }

    /// Asserts an error with this SQLSTATE.
    #[track_caller]
    pub fn fails(self, sqlstate: &str) -> E::Report {
        self.error(sqlstate).report()
    }

    /// Asserts one of serialno's own errors: this SQLSTATE, `naming` in the message, and on PostgreSQL a hint.
    #[track_caller]
    pub fn refused(self, sqlstate: &str, naming: &str) -> E::Report {
        let sql = self.sql.clone();
        let error = self.error(sqlstate);
        let message = error.message();
        assert!(!error.lacks_hint(), "{sql}\nno hint: {message}");
        let named = message.contains(naming);
        assert!(named, "{sql}\ndoes not name {naming:?}: {message}");
        error.report()
    }

    #[track_caller]
    fn error(self, sqlstate: &str) -> E {
        match self.result {
            Err(error) if error.sqlstate() == Some(sqlstate) => error,
            other => panic!("{}\nexpected {sqlstate}: {other:?}", self.sql),
        }
    }
}
