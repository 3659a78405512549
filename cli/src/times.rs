//! Times as people and databases export them. A spelling with two meanings is never guessed at.

use clap::Args;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use snowmint::{Code, Error, Result, Timestamp, binding};

/// Each has one meaning wherever it is used.
const DATES: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
];

const TIMES_OF_DAY: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// A smaller number is from 1970 as milliseconds, so it is surely in another unit.
const LEAST_UNIX_MS: f64 = 1e10;

/// Far more than any time needs. It also bounds what a message quotes.
const MAX_TIME_BYTES: usize = 80;

#[derive(Args)]
pub struct TimeOptions {
    /// The zone of times that name none: UTC, or an offset such as +02:00
    #[arg(long, value_name = "ZONE", value_parser = zone_option, allow_hyphen_values = true)]
    zone: Option<String>,
    /// How the times are spelled, in strptime's notation: '%d/%m/%Y %H:%M', or %s for Unix seconds
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
}

impl TimeOptions {
    pub fn read(&self, text: &str) -> Result<Timestamp> {
        if text.len() > MAX_TIME_BYTES {
            let message = format!("it is over {MAX_TIME_BYTES} bytes long; give one time alone");
            return Err(Error::new(Code::InvalidArgument, message));
        }
        match &self.time_format {
            Some(format) => self.read_formatted(text, format),
            None if text.starts_with(|c: char| c.is_ascii_digit()) && is_number(text) => {
                read_number(text)
            }
            // The core reads RFC 3339 and PostgreSQL's form of it. For a date it assumes UTC.
            None => match text.parse() {
                Ok(time) if text.contains(':') => Ok(time),
                _ => self.read_calendar(text),
            },
        }
    }

    fn read_formatted(&self, text: &str, format: &str) -> Result<Timestamp> {
        let unfit = |cause| refuse(text, &format!("does not fit --time-format ({cause})"));
        let parsed = BrokenDownTime::parse(format, text).map_err(unfit)?;
        if let Some(instant) = parsed.timestamp() {
            let fraction_ms = parsed.subsec_nanosecond().unwrap_or_default() / 1_000_000;
            return binding::instant(
                i128::from(instant.as_second()) * 1000 + i128::from(fraction_ms),
            );
        }
        let time = parsed.hour().map(|_| parsed.to_time()).transpose().map_err(unfit)?;
        let offset = parsed.offset().map(|offset| offset.to_string());
        self.assemble(text, parsed.to_date().map_err(unfit)?, time, offset.as_deref())
    }

    fn read_calendar(&self, text: &str) -> Result<Timestamp> {
        let is_whole_year = |date: &Date| date.year() >= 1000;
        let date = take(text, &DATES, |parsed| parsed.to_date().ok().filter(is_whole_year));
        let (date, rest) = date.ok_or_else(|| not_a_time(text))?;
        if rest.is_empty() {
            return self.assemble(text, date, None, None);
        }
        let rest = rest.strip_prefix(['T', ',']).unwrap_or(rest).trim_start();
        let time = take(rest, &TIMES_OF_DAY, |parsed| parsed.to_time().ok());
        let (time, rest) = time.ok_or_else(|| not_a_time(text))?;
        match (rest.trim(), offset(rest.trim())) {
            ("", _) => self.assemble(text, date, Some(time), None),
            (_, Some(offset)) => self.assemble(text, date, Some(time), Some(offset)),
            (_, None) => Err(refuse(
                text,
                "does not end in UTC or an offset, and a zone's name can mean several; export the \
                 times in UTC, or with an offset such as +02:00",
            )),
        }
    }

    fn assemble(
        &self,
        text: &str,
        date: Date,
        time: Option<Time>,
        offset: Option<&str>,
    ) -> Result<Timestamp> {
        let Some(offset) = offset.or(self.zone.as_deref()).or(time.is_none().then_some("Z")) else {
            let problem = "has no zone; add `--zone UTC`, or an offset as in `--zone +02:00`";
            return Err(refuse(text, problem));
        };
        format!("{date}T{}{offset}", time.unwrap_or_default()).parse()
    }
}

/// The value at the start of `text` by the first of `formats` that fits, and the rest of `text`.
fn take<'a, T>(
    text: &'a str,
    formats: &[&str],
    value: impl Fn(BrokenDownTime) -> Option<T>,
) -> Option<(T, &'a str)> {
    formats.iter().find_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        Some((value(parsed)?, text.get(length..)?))
    })
}

/// A zone as RFC 3339 ends with it. Go writes `+0000 UTC`, and JavaScript `GMT+0100`.
fn offset(zone: &str) -> Option<&str> {
    if ["UTC", "GMT", "Z"].iter().any(|utc| zone.eq_ignore_ascii_case(utc)) {
        return Some("Z");
    }
    let offset = zone.trim_start_matches("GMT").trim_end_matches(" UTC");
    let is_sound = format!("2025-01-01T00:00:00{offset}").parse::<Timestamp>().is_ok();
    (offset.starts_with(['+', '-']) && is_sound).then_some(offset)
}

fn zone_option(zone: &str) -> Result<String, &'static str> {
    offset(zone.trim()).map(String::from).ok_or(
        "use UTC or an offset such as +02:00; for a zone with summer time, export the times with \
         their offsets, as PostgreSQL's `AT TIME ZONE` does",
    )
}

fn is_number(text: &str) -> bool {
    text.replacen(',', ".", 1).parse::<f64>().is_ok()
}

fn read_number(text: &str) -> Result<Timestamp> {
    // pandas writes `.0` after each number of a column that has an empty cell.
    let whole = text.strip_suffix(".0").unwrap_or(text);
    let problem = match text.replacen(',', ".", 1).parse().unwrap_or(f64::NAN) {
        _ if text.contains(['e', 'E']) => {
            "has been rounded by a spreadsheet or a float; export the column again, as text"
        }
        ..LEAST_UNIX_MS => {
            "is too small for Unix milliseconds; for seconds add `--time-format %s%.f`, and for a \
             date such as 20250131 add `--time-format %Y%m%d`. In a spreadsheet, format the column \
             as a date"
        }
        _ => return whole.parse(),
    };
    Err(refuse(text, problem))
}

fn not_a_time(text: &str) -> Error {
    let is_day_or_month = |part: &str| part.len() <= 2 && part.parse::<u8>().is_ok();
    let date = text.split_once(' ').map_or(text, |(date, _)| date);
    let Some(mark) = ['/', '-'].into_iter().find(|mark| {
        matches!(date.split(*mark).collect::<Vec<_>>()[..], [first, second, _]
            if is_day_or_month(first) && is_day_or_month(second))
    }) else {
        return refuse(
            text,
            "is not a time; write 2025-01-31 12:00:00+00, 2025-01-31 or Unix milliseconds, or give \
             the spelling with --time-format. For a table with a header, add --column",
        );
    };
    // Also where this day is above 12: the next row's may not be.
    let year = if date.rsplit(mark).next().is_some_and(is_day_or_month) { "%y" } else { "%Y" };
    let time = ["", " %H:%M", " %H:%M:%S"][text.matches(':').count().min(2)];
    let problem = format!(
        "is in a spelling that may have the day or the month first; add `--time-format \
         '%d{mark}%m{mark}{year}{time}'` or `--time-format '%m{mark}%d{mark}{year}{time}'`"
    );
    refuse(text, &problem)
}

fn refuse(text: &str, problem: &str) -> Error {
    Error::new(Code::InvalidArgument, format!("{text:?} {problem}"))
}
