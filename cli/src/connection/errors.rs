//! The drivers' errors, each with what to do about it.

use std::io;

use sqlx::mysql::MySqlDatabaseError;
use sqlx::postgres::PgDatabaseError;

use crate::error::{Error, ErrorKind, LOCKED, MIGRATE, USE_PRIMARY, WAIT};

const LOG_IN: &str = "Check the user and password in the URL. \
    Percent-encode a password's @ # / ? and % as %40 %23 %2F %3F and %25.";
const CREATE_DATABASE: &str = "Check the database's name in the URL, or create it first.";
const GRANT: &str = "Grant that privilege, or connect as the database's owner.";
const RETRY: &str = "Correct the cause and run the command again.";

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const TLS: &str = "Check the URL's ssl-mode and ssl-ca against the server's TLS set-up.";
        if let Some(error) = error.as_database_error() {
            if let Some(error) = error.try_downcast_ref() {
                return from_mysql(error);
            }
            if let Some(error) = error.try_downcast_ref() {
                return from_postgres(error);
            }
        }
        match error {
            sqlx::Error::Tls(error) => Self::new(format!("TLS failed: {error}"), TLS),
            // This is how rustls reports a certificate that it does not trust.
            sqlx::Error::Io(error) if error.kind() == io::ErrorKind::InvalidData => {
                Self::new(format!("TLS failed: {error}"), TLS)
            }
            sqlx::Error::Io(error) => Self::unreachable(error.to_string()),
            sqlx::Error::Configuration(error) => Self::new(error.to_string(), "Correct the URL."),
            sqlx::Error::Protocol(message) => Self::new(
                message,
                "Check that the URL's scheme and port are those of the server.",
            ),
            error => Self::new(error.to_string(), RETRY),
        }
    }
}

fn from_mysql(error: &MySqlDatabaseError) -> Error {
    let (kind, hint) = match error.number() {
        1040 | 1053 => (ErrorKind::Unreachable, WAIT),
        1205 | 1213 => (ErrorKind::Busy, LOCKED),
        1419 => (
            ErrorKind::BinaryLog,
            "Have log_bin_trust_function_creators set to 1 on the server, \
             or run the command as an account with SUPER.",
        ),
        1045 | 1698 => (ErrorKind::Other, LOG_IN),
        1044 => (
            ErrorKind::Other,
            "Check that the database in the URL exists, and that the user has privileges on it.",
        ),
        1049 => (ErrorKind::Other, CREATE_DATABASE),
        1142 | 1143 | 1227 | 1370 => (ErrorKind::Other, GRANT),
        1146 | 1305 => (ErrorKind::Other, MIGRATE),
        1290 | 1792 | 1836 => (ErrorKind::Other, USE_PRIMARY),
        // The routines' own errors say what to do.
        1644 => (ErrorKind::Other, ""),
        _ => (ErrorKind::Other, RETRY),
    };
    Error::of_kind(kind, error.message(), hint).with_code(error.number())
}

fn from_postgres(error: &PgDatabaseError) -> Error {
    let own = |otherwise| error.hint().unwrap_or(otherwise);
    let (kind, hint) = match error.code() {
        "57P03" | "53300" => (ErrorKind::Unreachable, WAIT),
        "55P03" | "40P01" => (ErrorKind::Busy, LOCKED),
        "28P01" | "28000" => (ErrorKind::Other, LOG_IN),
        "3D000" => (ErrorKind::Other, CREATE_DATABASE),
        "25006" => (ErrorKind::Other, own(USE_PRIMARY)),
        "42501" => (ErrorKind::Other, own(GRANT)),
        _ => (ErrorKind::Other, own(RETRY)),
    };
    Error::of_kind(kind, error.message(), hint).with_code(error.code())
}
