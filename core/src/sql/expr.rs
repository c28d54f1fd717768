//! Expressions, spelt in both languages at once.
//!
//! Each is an atom or in parentheses, so precedence plays no part. On PostgreSQL every function,
//! operator and type is qualified, which rules out `IN`, `BETWEEN`, `NULLIF` and `CASE x WHEN`.

use super::Language;
use crate::Base;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Expr {
    postgres: String,
    mysql: String,
    /// Its value, if it is an integer constant.
    pub known: Option<i64>,
}

/// Fills `$0` to `$9` of each template with `arguments`. In the first, `@` is the catalog's schema.
pub(super) fn spell<const N: usize>(postgres: &str, mysql: &str, arguments: [&Expr; N]) -> Expr {
    let fill = |template: &str, language| {
        let mut pieces = template.split('$');
        let mut sql = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            sql += arguments[usize::from(piece.as_bytes()[0] - b'0')].sql(language);
            sql += &piece[1..];
        }
        sql
    };
    Expr {
        postgres: fill(&postgres.replace('@', "pg_catalog."), Language::Postgres),
        mysql: fill(mysql, Language::MySql),
        known: None,
    }
}

fn both<const N: usize>(template: &str, arguments: [&Expr; N]) -> Expr {
    spell(template, template, arguments)
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        let sql = match value {
            0.. => value.to_string(),
            _ => format!("({value})"),
        };
        Self {
            known: Some(value),
            ..both(&sql, [])
        }
    }
}

impl From<i32> for Expr {
    fn from(value: i32) -> Self {
        i64::from(value).into()
    }
}

impl From<usize> for Expr {
    fn from(value: usize) -> Self {
        (value as i64).into()
    }
}

impl From<bool> for Expr {
    fn from(value: bool) -> Self {
        both(if value { "TRUE" } else { "FALSE" }, [])
    }
}

/// Text, not SQL.
impl From<&str> for Expr {
    fn from(text: &str) -> Self {
        Self {
            postgres: Language::Postgres.text(text),
            mysql: Language::MySql.text(text),
            known: None,
        }
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

impl Expr {
    /// A caller's SQL.
    pub fn given(sql: &str) -> Self {
        let is_atom = sql
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"_.".contains(&it));
        let sql = if is_atom {
            sql.into()
        } else {
            format!("({sql})")
        };
        Self {
            postgres: sql.clone(),
            mysql: sql,
            known: None,
        }
    }

    pub fn sql(&self, language: Language) -> &str {
        match language {
            Language::Postgres => &self.postgres,
            Language::MySql => &self.mysql,
        }
    }

    /// One expression for each language.
    pub fn either(postgres: &Self, mysql: &Self) -> Self {
        spell("$0", "$1", [postgres, mysql])
    }

    fn operate(&self, postgres: &str, mysql: &str, other: &Self) -> Self {
        let postgres = format!("($0 OPERATOR(@{postgres}) $1)");
        spell(&postgres, &format!("($0 {mysql} $1)"), [self, other])
    }

    fn join(items: &[Self], [open, between, close]: [&str; 3]) -> Self {
        let join = |language| {
            let items: Vec<&str> = items.iter().map(|it| it.sql(language)).collect();
            format!("{open}{}{close}", items.join(between))
        };
        Self {
            postgres: join(Language::Postgres),
            mysql: join(Language::MySql),
            known: None,
        }
    }

    pub fn or_else(&self, other: impl Into<Self>) -> Self {
        both("COALESCE($0, $1)", [self, &other.into()])
    }

    /// The value after the first test that holds, or else `otherwise`. Only that one is evaluated.
    pub fn case(arms: impl IntoIterator<Item = (Self, Self)>, otherwise: Option<Self>) -> Self {
        let (mut clauses, mut otherwise) = (Vec::new(), otherwise);
        for (test, value) in arms {
            if test == true.into() {
                otherwise = Some(value);
                break;
            } else if test != false.into() {
                clauses.push(both("WHEN $0 THEN $1", [&test, &value]));
            }
        }
        if clauses.is_empty() {
            return otherwise.unwrap_or_else(|| both("NULL", []));
        }
        clauses.extend(otherwise.map(|it| both("ELSE $0", [&it])));
        Self::join(&clauses, ["(CASE ", " ", " END)"])
    }
}

/// Conditions.
impl Expr {
    pub fn all(tests: impl IntoIterator<Item = Self>) -> Self {
        Self::connect(tests, " AND ", true)
    }

    pub fn any(tests: impl IntoIterator<Item = Self>) -> Self {
        Self::connect(tests, " OR ", false)
    }

    fn connect(tests: impl IntoIterator<Item = Self>, word: &str, neutral: bool) -> Self {
        let mut kept: Vec<Self> = Vec::new();
        for test in tests {
            if test == (!neutral).into() {
                return test;
            } else if test != neutral.into() && !kept.contains(&test) {
                kept.push(test);
            }
        }
        match kept.len() {
            0 => neutral.into(),
            1 => kept.remove(0),
            _ => Self::join(&kept, ["(", word, ")"]),
        }
    }

    /// As `AND`, but `next` is evaluated only where this holds.
    pub fn and_then(&self, next: Self) -> Self {
        match next == true.into() {
            true => self.clone(),
            false => self.choose(next, false),
        }
    }

    pub fn choose(&self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        Self::case([(self.clone(), then.into())], Some(otherwise.into()))
    }

    /// False where it is null.
    pub fn holds(&self) -> Self {
        both("($0 IS TRUE)", [self])
    }

    pub fn not(&self) -> Self {
        match [false, true].into_iter().find(|&it| *self == it.into()) {
            Some(value) => (!value).into(),
            None => both("(NOT $0)", [self]),
        }
    }

    pub fn is_given(&self) -> Self {
        both("($0 IS NOT NULL)", [self])
    }

    /// For texts, only where both have one length: MySQL ignores trailing spaces.
    pub fn is(&self, other: impl Into<Self>) -> Self {
        self.compare("=", other.into(), i64::eq)
    }

    pub fn at_least(&self, other: impl Into<Self>) -> Self {
        self.compare(">=", other.into(), i64::ge)
    }

    pub fn at_most(&self, other: impl Into<Self>) -> Self {
        self.compare("<=", other.into(), i64::le)
    }

    pub fn above(&self, other: impl Into<Self>) -> Self {
        self.compare(">", other.into(), i64::gt)
    }

    pub fn between(&self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        let (low, high) = (low.into(), high.into());
        let postgres = Self::all([self.at_least(&low), self.at_most(&high)]);
        match self.known {
            Some(_) => postgres,
            None => spell(
                "$0",
                "($1 BETWEEN $2 AND $3)",
                [&postgres, self, &low, &high],
            ),
        }
    }

    fn compare(&self, sign: &str, other: Self, test: fn(&i64, &i64) -> bool) -> Self {
        match (self.known, other.known) {
            (Some(a), Some(b)) => test(&a, &b).into(),
            _ => self.operate(sign, sign, &other),
        }
    }
}

/// Integers.
impl Expr {
    pub fn plus(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        match (self.known, other.known) {
            (Some(a), Some(b)) => (a + b).into(),
            (Some(0), _) => other,
            (_, Some(0)) => self.clone(),
            _ => self.operate("+", "+", &other),
        }
    }

    pub fn minus(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        match other.known {
            Some(b) if self.known.is_some() || b == 0 => self.plus(-b),
            _ => self.operate("-", "-", &other),
        }
    }

    pub fn times(&self, factor: impl Into<Self>) -> Self {
        let factor = factor.into();
        match (self.known, factor.known) {
            (Some(a), Some(b)) => (a * b).into(),
            (_, Some(1)) => self.clone(),
            _ => self.operate("*", "*", &factor),
        }
    }

    /// The quotient, rounded towards zero.
    pub fn over(&self, divisor: i64) -> Self {
        match self.known {
            Some(a) => (a / divisor).into(),
            None if divisor == 1 => self.clone(),
            None => self.operate("/", "DIV", &divisor.into()),
        }
    }

    pub fn modulo(&self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into();
        match (self.known, divisor.known) {
            (Some(a), Some(b)) => (a % b).into(),
            _ => self.operate("%", "MOD", &divisor),
        }
    }

    /// A number's value, or that of a few digits.
    pub fn int(&self) -> Self {
        spell("$0::integer", "CAST($0 AS SIGNED)", [self])
    }

    pub fn bigint(&self) -> Self {
        spell("$0::bigint", "CAST($0 AS SIGNED)", [self])
    }

    /// The last `width` digits of a value from 0 to 19999.
    pub fn last_digits(&self, width: usize) -> Self {
        self.plus(10_000).spelt().right(width)
    }

    /// A number in decimal digits.
    pub fn spelt(&self) -> Self {
        spell("$0::@text", "CONCAT($0)", [self])
    }
}

/// Texts. Lengths and places count characters.
impl Expr {
    /// Any value as a text that compares character by character, whatever its collation.
    pub fn plain(&self) -> Self {
        let mysql = "(CONVERT($0 USING utf8mb4) COLLATE utf8mb4_bin)";
        spell("($0::@text COLLATE @\"C\")", mysql, [self])
    }

    pub fn concat(pieces: impl IntoIterator<Item = Self>) -> Self {
        let pieces: Vec<Self> = pieces.into_iter().filter(|it| *it != "".into()).collect();
        match &pieces[..] {
            [] => "".into(),
            [only] => only.clone(),
            _ => Self::either(
                &Self::join(&pieces, ["(", " OPERATOR(pg_catalog.||) ", ")"]),
                &Self::join(&pieces, ["CONCAT(", ", ", ")"]),
            ),
        }
    }

    pub fn len(&self) -> Self {
        spell("@length($0)", "CHAR_LENGTH($0)", [self])
    }

    /// The `len` characters after the first `skip`. `len` may not be negative.
    pub fn mid(&self, skip: impl Into<Self>, len: impl Into<Self>) -> Self {
        let arguments = [self, &skip.into().plus(1), &len.into()];
        spell("@substr($0, $1, $2)", "MID($0, $1, $2)", arguments)
    }

    pub fn after(&self, skip: impl Into<Self>) -> Self {
        match skip.into() {
            Self { known: Some(0), .. } => self.clone(),
            skip => spell("@substr($0, $1)", "MID($0, $1)", [self, &skip.plus(1)]),
        }
    }

    pub fn left(&self, len: impl Into<Self>) -> Self {
        spell("@left($0, $1)", "LEFT($0, $1)", [self, &len.into()])
    }

    pub fn right(&self, len: impl Into<Self>) -> Self {
        spell("@right($0, $1)", "RIGHT($0, $1)", [self, &len.into()])
    }

    /// Where `needle` starts, from 1, or 0.
    pub fn find(&self, needle: impl Into<Self>) -> Self {
        spell("@strpos($0, $1)", "LOCATE($1, $0)", [self, &needle.into()])
    }

    /// Where it starts in `table`, from 1, or 0. MySQL would compare in the connection's collation.
    pub fn place_in(&self, table: &str) -> Self {
        Self::from(table).plain().find(self)
    }

    /// With zeros before it up to `width`. A longer text is cut.
    pub fn zero_filled(&self, width: impl Into<Self>) -> Self {
        spell(
            "@lpad($0, $1, '0')",
            "LPAD($0, $1, '0')",
            [self, &width.into()],
        )
    }

    /// With zeros before it up to `width`.
    pub fn padded(&self, width: usize) -> Self {
        self.zero_filled(both("GREATEST($0, $1)", [&width.into(), &self.len()]))
    }

    pub fn without_end_spaces(&self) -> Self {
        spell("@rtrim($0)", "RTRIM($0)", [self])
    }

    pub fn without(&self, text: &str) -> Self {
        spell(
            "@replace($0, $1, '')",
            "REPLACE($0, $1, '')",
            [self, &text.into()],
        )
    }

    /// Whether the two are the same text, with the same trailing spaces.
    pub fn is_exactly(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let mysql = "(CONCAT($1, '.') = CONCAT($2, '.'))";
        spell("$0", mysql, [&self.is(&other), self, &other])
    }

    /// Whether it matches a POSIX regular expression.
    ///
    /// MySQL's `$` can match before a last line break, and 5.7 stops reading at a NUL.
    pub fn matches(&self, pattern: &str) -> Self {
        self.operate("~", "REGEXP", &pattern.into())
    }

    /// On MySQL, whether each byte of its UTF-8 matches `hex`. PostgreSQL has a test of its own.
    fn has_only(&self, postgres: &Self, hex: &str) -> Self {
        let mysql = spell("", "HEX($0)", [self]).matches(&format!("^({hex})*$"));
        Self::either(postgres, &mysql)
    }

    /// Whether it has nothing but digits of `base`.
    pub fn is_digits(&self, base: Base) -> Self {
        let rest = spell("@ltrim($0, $1)", "", [self, &base.alphabet().into()]);
        let hex = match base {
            Base::Decimal => "3[0-9]",
            Base::Hex => "3[0-9]|4[1-6]",
            Base::Base36 => "3[0-9]|4[1-9A-F]|5[0-9A]",
        };
        self.has_only(&rest.is(""), hex)
    }

    /// Whether it has no ASCII control character.
    pub fn is_printable(&self) -> Self {
        let control = self.matches("[\\x01-\\x1f\\x7f]");
        self.has_only(&control.not(), "[2-689A-F].|7[0-9A-E]")
    }

    /// As [`Expr::matches`], for a pattern that spells a whole text in printable ASCII.
    pub fn is_all(&self, pattern: &str, max_chars: usize) -> Self {
        let is_ascii = self.has_only(&true.into(), "[2-7].");
        (self.len().at_most(max_chars)).and_then(Self::all([is_ascii, self.matches(pattern)]))
    }
}
