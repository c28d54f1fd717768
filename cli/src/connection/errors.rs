//! The servers' errors, each with what to do about it.

use crate::error::{Error, ErrorKind, LOCKED, MIGRATE, USE_PRIMARY, WAIT};

const LOG_IN: &str = "Check the user and password in the URL. \
    Percent-encode a password's @ # / ? and % as %40 %23 %2F %3F and %25.";
const CREATE_DATABASE: &str = "Check the database's name in the URL, or create it first.";
const GRANT: &str = "Grant that privilege, or connect as the database's owner.";
const RETRY: &str = "Correct the cause and run the command again.";

pub fn mysql(number: u16, message: String) -> Error {
    let (kind, hint) = match number {
        1040 | 1053 => (ErrorKind::Unreachable, WAIT),
        1205 | 1213 => (ErrorKind::Busy, LOCKED),
        1419 => (
            ErrorKind::BinaryLog,
            "Have log_bin_trust_function_creators set to 1 on the server, \
             or run the command as an account with SUPER.",
        ),
        1045 | 1698 => (ErrorKind::Other, LOG_IN),
        3159 => (
            ErrorKind::Other,
            "Use ssl-mode=REQUIRED or VERIFY_IDENTITY.",
        ),
        1044 => (
            ErrorKind::Other,
            "Check that the database in the URL exists, and that the user has privileges on it.",
        ),
        1049 => (ErrorKind::Other, CREATE_DATABASE),
        1142 | 1143 | 1227 | 1370 => (ErrorKind::Other, GRANT),
        1146 | 1305 => (ErrorKind::Other, MIGRATE),
        1290 | 1792 | 1836 => (ErrorKind::Other, USE_PRIMARY),
        // The routines' own errors say what to do. A trigger's names its series first, and may have no room to.
        1644 if !message.starts_with("series ") => (ErrorKind::Other, ""),
        // MariaDB keeps a trigger that it was interrupted in reading.
        1064 if message.contains("has an error in its body") => (
            ErrorKind::Other,
            "Run FLUSH TABLES, and then the command again.",
        ),
        _ => (ErrorKind::Other, RETRY),
    };
    Error::of_kind(kind, message, hint).with_code(number)
}

pub fn postgres(code: &str, message: String, hint: &str) -> Error {
    let own = |otherwise| if hint.is_empty() { otherwise } else { hint };
    let (kind, hint) = match code {
        "57P03" | "53300" => (ErrorKind::Unreachable, WAIT),
        "55P03" | "40P01" => (ErrorKind::Busy, LOCKED),
        "28000" if message.contains("certificate") => (
            ErrorKind::Other,
            "Give this user's client certificate and key in sslcert and sslkey.",
        ),
        "28000" if message.contains("pg_hba.conf") => (
            ErrorKind::Other,
            "Check the URL's sslmode and user, and that the server admits this machine.",
        ),
        "28P01" | "28000" => (ErrorKind::Other, LOG_IN),
        "3D000" => (ErrorKind::Other, CREATE_DATABASE),
        "25006" => (ErrorKind::Other, own(USE_PRIMARY)),
        "42501" => (ErrorKind::Other, own(GRANT)),
        _ => (ErrorKind::Other, own(RETRY)),
    };
    Error::of_kind(kind, message, hint).with_code(code)
}
