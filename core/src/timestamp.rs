//! The one rule for what counts as a time.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::error::{Error, Result, bail, error};
use crate::text::{check_length, is_digits, quoted};

/// The greatest integer that every language holds exactly.
pub(crate) const MAX_MS: u64 = (1 << 53) - 1;

/// As milliseconds these are weeks of early 1970; as seconds, the years 2001 to 2286.
pub(crate) const PROBABLY_SECONDS: RangeInclusive<u64> = 1_000_000_000..=10_000_000_000;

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
        let instant = if is_date { format!("{text}T00:00:00Z").parse() } else { text.parse() };
        match instant.map(jiff::Timestamp::as_nanosecond) {
            Ok(unix_ns) => Self::from_instant(unix_ns.div_euclid(1_000_000)),
            Err(_) if text.parse::<jiff::civil::DateTime>().is_ok() => bail!(
                InvalidArgument,
                "the time {} has no zone; end it with Z or an offset such as +02:00",
                quoted(text)
            ),
            Err(_) => bail!(
                InvalidArgument,
                "{} is not a time; pass 2025-01-01T00:00:00Z, 2025-01-01 or Unix milliseconds",
                quoted(text)
            ),
        }
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instant = i64::try_from(self.0).ok().map(jiff::Timestamp::from_millisecond);
        match instant {
            Some(Ok(instant)) => f.pad(&format!("{instant:.3}")),
            // RFC 3339 ends with the year 9999.
            _ => self.0.fmt(f),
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
