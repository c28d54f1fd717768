use postgres::error::DbError;
use postgres::{Client, SimpleQueryMessage};

/// Rows as text, with `NULL` for a null.
pub type Rows = Vec<Vec<String>>;

/// What the server said to some SQL. Each accessor panics, showing the SQL, on any other shape.
#[must_use]
#[derive(Debug)]
pub struct Answer {
    sql: String,
    pub result: Result<Rows, postgres::Error>,
}

impl Answer {
    pub(super) fn of(client: &mut Client, sql: &str) -> Self {
        Self {
            sql: sql.to_owned(),
            result: client.simple_query(sql).map(last_rows),
        }
    }

    /// The error's SQLSTATE. None after a success or a lost connection.
    pub fn sqlstate(&self) -> Option<&str> {
        Some(self.result.as_ref().err()?.code()?.code())
    }

    #[track_caller]
    pub fn rows(self) -> Rows {
        match self.result {
            Ok(rows) => rows,
            Err(error) => match error.as_db_error() {
                Some(error) => panic!("{}\n{}: {error}", self.sql, error.code().code()),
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
        let value = self.text();
        assert!(value == "t" || value == "f", "expected a boolean: {value}");
        value == "t"
    }

    /// Asserts an error with this SQLSTATE.
    #[track_caller]
    pub fn fails(self, sqlstate: &str) -> DbError {
        match self.result.as_ref().map_err(|error| error.as_db_error()) {
            Err(Some(error)) if error.code().code() == sqlstate => error.clone(),
            _ => panic!("{}\nexpected {sqlstate}: {:?}", self.sql, self.result),
        }
    }

    /// Asserts one of serialno's own errors: this SQLSTATE, a hint, and `naming` in the message.
    #[track_caller]
    pub fn refused(self, sqlstate: &str, naming: &str) -> DbError {
        let sql = self.sql.clone();
        let error = self.fails(sqlstate);
        assert!(error.hint().is_some(), "{sql}\nno hint: {error}");
        let named = error.message().contains(naming);
        assert!(named, "{sql}\ndoes not name {naming:?}: {error}");
        error
    }
}

/// The rows of the last statement that returns any columns, so `BEGIN; SELECT …; COMMIT` has some.
fn last_rows(messages: Vec<SimpleQueryMessage>) -> Rows {
    let mut rows = Rows::new();
    for message in messages {
        match message {
            SimpleQueryMessage::RowDescription(_) => rows.clear(),
            SimpleQueryMessage::Row(row) => {
                let value = |column| row.get(column).unwrap_or("NULL").to_owned();
                rows.push((0..row.len()).map(value).collect());
            }
            _ => {}
        }
    }
    rows
}
