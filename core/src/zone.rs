//! What a time zone looks like, and the fixed offsets, which need no database to resolve.

use crate::date::digits_value;

/// [`is_plausible`], as a POSIX regular expression.
pub(crate) const PATTERN: &str =
    "^([A-Za-z][A-Za-z0-9/_+-]*|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00))$";

/// The seconds east of UTC, if `zone` is `UTC` or an offset such as `+08:00`, of up to 14 hours.
#[inline]
pub fn fixed_offset(zone: &str) -> Option<i32> {
    let (sign, hours, minutes) = match *zone.as_bytes() {
        [b'U', b'T', b'C'] => return Some(0),
        [sign @ (b'+' | b'-'), h, hh, b':', m @ b'0'..=b'5', mm] => (sign, [h, hh], [m, mm]),
        _ => return None,
    };
    let minutes = digits_value(&hours)? * 60 + digits_value(&minutes)?;
    (minutes <= 14 * 60).then_some(minutes * if sign == b'-' { -60 } else { 60 })
}

/// The longest name of a zone.
pub(crate) const MAX_CHARS: usize = 64;

pub(crate) const HINT: &str = "Name a zone such as UTC or Asia/Tokyo, \
    or give an offset east of UTC, from -14:00 to +14:00.";

/// Whether `zone` is a fixed offset, or could be a name. Only the database knows the names.
pub(crate) fn is_plausible(zone: &str) -> bool {
    let in_a_name = |it: char| it.is_ascii_alphanumeric() || "/_+-".contains(it);
    let is_name =
        zone.starts_with(|it: char| it.is_ascii_alphabetic()) && zone.chars().all(in_a_name);
    is_name && zone.len() <= MAX_CHARS || fixed_offset(zone).is_some()
}
