//! The day on which a date or a timestamp falls.

use std::cell::RefCell;
use std::ffi::CStr;

use pgrx::pg_sys;
use serialno_core::{At, Date, Error, Result, fixed_offset};

use super::datum::{c_string, decode};

const DAY: i64 = 86_400;
const MICROSECONDS: i64 = 1_000_000;
/// PostgreSQL counts from 2000-01-01. This is that day as a Julian day, and in Unix time.
const EPOCH_JULIAN: i64 = 2_451_545;
const EPOCH_UNIX: i64 = 946_684_800;

/// A `date`, `timestamp` or `timestamptz`, or text that spells one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Day(Date),
    /// Days from PostgreSQL's epoch, as written.
    Days(i64),
    /// Unix time, whose day depends on the zone.
    Instant(i64),
}

thread_local! {
    /// The last conversion. Most rows of a statement repeat it.
    static LAST: RefCell<(String, Option<(Moment, Date)>)> = RefCell::default();
}

impl From<At> for Moment {
    fn from(at: At) -> Self {
        match at {
            At::Local(date) => Self::Day(date),
            At::Instant { unix_seconds } => Self::Instant(unix_seconds),
        }
    }
}

impl Moment {
    /// The start of the transaction, like SQL's `now()`.
    #[inline]
    pub fn now() -> Self {
        // It cannot fail, so it needs none of the guard that `pg_sys` puts around every call.
        unsafe extern "C" {
            safe fn GetCurrentTransactionStartTimestamp() -> i64;
        }
        Self::from_timestamptz(GetCurrentTransactionStartTimestamp())
    }

    #[inline]
    pub(super) fn from_timestamptz(microseconds: i64) -> Self {
        Self::Instant(microseconds.div_euclid(MICROSECONDS) + EPOCH_UNIX)
    }

    #[inline]
    pub(super) fn from_timestamp(microseconds: i64) -> Self {
        Self::Days(microseconds.div_euclid(DAY * MICROSECONDS))
    }

    /// Its day. Only an instant is converted to `zone`.
    #[inline]
    pub fn date_in(self, zone: &str) -> Result<Date> {
        if let Self::Day(date) = self {
            return Ok(date);
        }
        let known = LAST.with_borrow(|(last_zone, last)| {
            last.filter(|&(moment, _)| moment == self && last_zone == zone)
        });
        if let Some((_, date)) = known {
            return Ok(date);
        }
        let date = self.convert(zone)?;
        LAST.with_borrow_mut(|(last_zone, last)| {
            zone.clone_into(last_zone);
            *last = Some((self, date));
        });
        Ok(date)
    }

    fn convert(self, zone: &str) -> Result<Date> {
        let days = match self {
            Self::Day(date) => return Ok(date),
            Self::Days(days) => days,
            Self::Instant(unix) => (unix + utc_offset(unix, zone)? - EPOCH_UNIX).div_euclid(DAY),
        };
        let julian = i32::try_from(days + EPOCH_JULIAN).ok();
        let julian = julian.filter(|day| (0..100_000_000).contains(day));
        let julian = julian.ok_or_else(|| {
            Error::invalid(
                "cannot number a document whose date is infinite or out of range",
                "Give a day of the calendar in the years 1000 to 9999.",
            )
        })?;
        let (mut year, mut month, mut day) = (0, 0, 0);
        // SAFETY: arithmetic on a day within the function's range.
        unsafe { pg_sys::j2date(julian, &mut year, &mut month, &mut day) };
        Date::new(year, month, day)
    }
}

/// The zone of this name, spelt as PostgreSQL lists it.
pub fn zone_named(name: &str) -> Option<String> {
    // The colon asks for a zone's file. Without it `UTC+9` would pass, as nine hours behind UTC.
    // SAFETY: a zone and its name stay loaded for the life of the process, and null is checked.
    unsafe {
        let rules = pg_sys::pg_tzset(c_string(&format!(":{name}")).as_ptr());
        let name = (!rules.is_null()).then(|| pg_sys::pg_get_timezone_name(rules))?;
        Some(decode(CStr::from_ptr(name).to_bytes()).into_owned())
    }
}

fn utc_offset(unix: i64, zone: &str) -> Result<i64> {
    if let Some(offset) = fixed_offset(zone) {
        return Ok(offset.into());
    }
    // SAFETY: a zone stays loaded for the life of the process, and both results are checked.
    unsafe {
        let rules = pg_sys::pg_tzset(c_string(zone).as_ptr());
        if rules.is_null() {
            return Err(Error::invalid(
                format!("time zone \"{zone}\" is unknown to this server"),
                "Define the series with a name from pg_timezone_names.",
            ));
        }
        // It is null only far outside the years that a date may have.
        Ok((pg_sys::pg_localtime(&unix, rules).as_ref()).map_or(0, |local| local.tm_gmtoff))
    }
}
