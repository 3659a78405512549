//! Takes IDs from the arguments or from standard input. A bad one is reported, and the rest go on.

use std::ffi::OsString;
use std::fmt::Arguments;
use std::io::{self, Write};

use snowmint::{Code, Error};

use crate::lines::{Line, Lines, MAX_LINE_BYTES};
use crate::pasted;
use crate::report::{self, Failure, Outcome};

/// Has `answer` write a line for each ID, which it gets without its padding and quotes.
pub fn answer_each<W: Write>(
    arguments: &[OsString],
    out: &mut W,
    answer: impl Fn(&str, &mut W) -> Outcome,
) -> Outcome {
    let mut printer = Printer { out, answer, any_bad: false };
    if arguments.is_empty() || arguments == ["-"] {
        printer.answer_input()?;
    } else {
        for (id, number) in arguments.iter().zip(1_u64..) {
            printer
                .answer(format_args!("ID {number}"), Ok(pasted::unwrap(&id.to_string_lossy())))?;
        }
    }
    if printer.any_bad { Err(Failure::Reported) } else { Ok(()) }
}

struct Printer<'a, W, A> {
    out: &'a mut W,
    answer: A,
    any_bad: bool,
}

impl<W: Write, A: Fn(&str, &mut W) -> Outcome> Printer<'_, W, A> {
    fn answer_input(&mut self) -> Outcome {
        let mut lines = Lines::new(io::stdin().lock());
        for number in 1_u64.. {
            // Answer before blocking, for a terminal or `tail -f`.
            if !lines.has_line_ready() {
                self.out.flush()?;
            }
            let Some(line) = lines.next_line().map_err(Failure::Input)? else { break };
            let id = match &line {
                Line::Text(text) => match pasted::unwrap(text) {
                    "" => continue,
                    id => Ok(id),
                },
                Line::TooLong => Err(Error::new(
                    Code::InvalidId,
                    format!("the line is over {MAX_LINE_BYTES} bytes long; give one ID a line"),
                )),
            };
            self.answer(format_args!("line {number}"), id)?;
        }
        Ok(())
    }

    fn answer(&mut self, place: Arguments<'_>, id: snowmint::Result<&str>) -> Outcome {
        match id.map_err(Failure::Core).and_then(|id| (self.answer)(id, self.out)) {
            Err(Failure::Core(error)) => {
                self.any_bad = true;
                // Keeps the order of lines where both streams go to one place.
                self.out.flush()?;
                report::say(error.code(), format_args!("{place}: {}", error.message()))
                    .map_err(|_| Failure::Reported)
            }
            outcome => outcome,
        }
    }
}
