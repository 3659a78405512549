//! The one rule for what counts as a time.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;

use crate::error::{Error, Result, bail, error};
use crate::quote::quoted;
use crate::text::{check_length, is_digits};

/// The greatest integer that every language holds exactly.
pub(crate) const MAX_MS: u64 = (1 << 53) - 1;

/// As milliseconds these are weeks of early 1970; as seconds, the years 2001 to 2286.
pub(crate) const PROBABLY_SECONDS: RangeInclusive<u64> = 1_000_000_000..=10_000_000_000;

/// Times are counted from here on the calendar, because `jiff::Timestamp` ends a day short of
/// 9999-12-31, which many tables hold for "never".
const START_OF_1970: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// An instant, in whole Unix milliseconds. It parses from RFC 3339, a date or Unix
/// milliseconds, and displays as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub(crate) u64);

impl Timestamp {
    /// A bare number as a time. One from 10^9 to 10^10 is refused as probably seconds.
    pub fn from_ms(unix_ms: u64) -> Result<Self> {
        Self::from_number(unix_ms.into())
    }

    /// Milliseconds since 1970 began in UTC.
    pub const fn as_ms(self) -> u64 {
        self.0
    }

    pub(crate) fn from_number(unix_ms: i128) -> Result<Self> {
        let time = Self::from_instant(unix_ms)?;
        if PROBABLY_SECONDS.contains(&time.0) {
            bail!(
                InvalidArgument,
                "the time {} is probably in seconds; multiply it by 1000 for Unix milliseconds",
                time.0
            );
        }
        Ok(time)
    }

    /// From a date type, whose unit is not in doubt.
    pub(crate) fn from_instant(unix_ms: i128) -> Result<Self> {
        match u64::try_from(unix_ms) {
            Ok(ms) if ms <= MAX_MS => Ok(Self(ms)),
            _ if unix_ms < 0 => bail!(InvalidArgument, "the time is before 1970; pass a later one"),
            _ => bail!(
                InvalidArgument,
                "the time is beyond {MAX_MS}; pass Unix milliseconds, not a finer unit"
            ),
        }
    }
}

pub(crate) fn fraction_error() -> Error {
    error!(
        InvalidArgument,
        "the time has a fraction, so it is probably in seconds; pass whole Unix milliseconds"
    )
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        check_length("the time", text)?;
        let text = text.trim();
        if is_digits(text) {
            return Self::from_number(text.parse().unwrap_or(i128::MAX));
        }
        if text.split_once('.').is_some_and(|(whole, part)| is_digits(whole) && is_digits(part)) {
            return Err(fraction_error());
        }
        let is_date = text.len() == "2025-01-01".len();
        match if is_date { unix_ns(&format!("{text}T00:00:00Z")) } else { unix_ns(text) } {
            Some(unix_ns) => Self::from_instant(unix_ns.div_euclid(1_000_000)),
            None if text.parse::<DateTime>().is_ok() => bail!(
                InvalidArgument,
                "the time {} has no zone; end it with Z or an offset such as +02:00",
                quoted(text)
            ),
            None => bail!(
                InvalidArgument,
                "{} is not a time; pass 2025-01-01T00:00:00Z, 2025-01-01 or Unix milliseconds",
                quoted(text)
            ),
        }
    }
}

/// Reads a date with a time and an offset.
fn unix_ns(text: &str) -> Option<i128> {
    let pieces = Pieces::parse(text).ok()?;
    let local = pieces.date().to_datetime(pieces.time()?).duration_since(START_OF_1970);
    let offset = SignedDuration::from_secs(pieces.to_numeric_offset()?.seconds().into());
    Some((local - offset).as_nanos())
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match START_OF_1970.checked_add(Duration::from_millis(self.0)) {
            Ok(utc) => f.pad(&format!("{utc:.3}Z")),
            // RFC 3339 ends with the year 9999.
            Err(_) => self.0.fmt(f),
        }
    }
}

/// What can be passed as a time: Unix milliseconds, text, a [`SystemTime`] or a [`Timestamp`].
pub trait IntoTimestamp: sealed::Sealed {}

impl<T: sealed::Sealed> IntoTimestamp for T {}

mod sealed {
    use super::{Result, SystemTime, Timestamp, UNIX_EPOCH};

    pub trait Sealed {
        fn into_timestamp(self) -> Result<Timestamp>;
    }

    impl Sealed for Timestamp {
        fn into_timestamp(self) -> Result<Timestamp> {
            Ok(self)
        }
    }

    impl Sealed for u64 {
        fn into_timestamp(self) -> Result<Timestamp> {
            Timestamp::from_ms(self)
        }
    }

    impl Sealed for &str {
        fn into_timestamp(self) -> Result<Timestamp> {
            self.parse()
        }
    }

    impl Sealed for SystemTime {
        fn into_timestamp(self) -> Result<Timestamp> {
            let since = self.duration_since(UNIX_EPOCH);
            Timestamp::from_instant(since.map_or(-1, |since| since.as_millis() as i128))
        }
    }
}
