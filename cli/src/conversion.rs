//! What a command does with one value. A bad value is reported, and the rest go on.

use std::fmt::Arguments;
use std::io::{self, Write};

use snowmint::{Error, Result};

use crate::pasted::RoundedIds;
use crate::progress::Progress;
use crate::report::{self, Failure, Outcome};

/// A command that has one result for each ID or time, whether it comes from a list or a table.
pub trait Conversion {
    type Value;

    /// What messages call one input.
    const INPUT: &'static str = "ID";

    /// `text` comes without its padding and quotes.
    fn convert(&self, text: &str) -> Result<Self::Value, Refusal>;

    fn write_line(&self, value: &Self::Value, out: &mut impl Write) -> io::Result<()>;

    /// The names of the columns that are added to a table.
    fn columns(&self) -> Vec<&'static str>;

    /// Writes a cell for each of those, after `delimiter`. None may need quotes.
    fn write_cells(
        &self,
        value: &Self::Value,
        delimiter: char,
        out: &mut impl Write,
    ) -> io::Result<()>;
}

pub enum Refusal {
    /// This value is bad.
    Value(Error),
    /// Every later value would fail in the same way, so the run ends.
    Run(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Value(error)
    }
}

/// One run of a conversion over all of its input.
pub struct Converter<C> {
    pub conversion: C,
    progress: Progress,
    rounded: RoundedIds,
    any_bad: bool,
}

impl<C: Conversion> Converter<C> {
    pub fn new(conversion: C, progress: Progress) -> Self {
        Self { conversion, progress, rounded: RoundedIds::default(), any_bad: false }
    }

    /// The result for `text`, or nothing once its error has been reported as that of `place`.
    pub fn convert(
        &mut self,
        place: Arguments<'_>,
        text: Result<&str>,
        out: &mut impl Write,
    ) -> Result<Option<C::Value>, Failure> {
        self.progress.count_row();
        let error = match text.map(|text| (text, self.conversion.convert(text))) {
            Ok((text, Ok(value))) => {
                self.rounded.note(text);
                return Ok(Some(value));
            }
            Ok((_, Err(Refusal::Run(error)))) => return Err(error.into()),
            Ok((_, Err(Refusal::Value(error)))) | Err(error) => error,
        };
        self.any_bad = true;
        self.make_way(out)?;
        let said = report::say(error.code(), format_args!("{place}: {}", error.message()));
        said.map(|()| None).map_err(|_| Failure::Reported)
    }

    /// Comes before a message, to keep the order of lines where both streams go to one place.
    pub fn make_way(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.progress.erase();
        out.flush()
    }

    pub fn finish(mut self, out: &mut impl Write) -> Outcome {
        self.make_way(out)?;
        self.progress.finish();
        self.rounded.warn();
        if self.any_bad { Err(Failure::Reported) } else { Ok(()) }
    }
}
