//! Where a command's IDs or times come from: the arguments, a list, or a column of a table.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use snowmint::{Code, Error};

use crate::conversion::{Conversion, Converter};
use crate::lines::{Line, Lines, MAX_LINE_BYTES};
use crate::progress::Progress;
use crate::report::{Failure, Outcome};
use crate::{pasted, table};

#[derive(Args)]
pub struct Input {
    /// Read this file in place of standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Read this column of a CSV table, and print the table with the results added at the end
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    column: Option<String>,
}

impl Input {
    /// Converts `arguments`, or the input if there are none.
    pub fn convert<C: Conversion>(
        &self,
        arguments: &[OsString],
        conversion: C,
        mut progress: Progress,
        out: &mut impl Write,
    ) -> Outcome {
        if !arguments.is_empty() && arguments != ["-"] {
            return self.convert_arguments(arguments, conversion, out);
        }
        let (input, length) = self.open()?;
        let input = progress.follow(input, length);
        let mut converter = Converter::new(conversion, progress);
        match &self.column {
            Some(column) => table::convert(input, column, &mut converter, out)?,
            None => convert_lines(input, &mut converter, out)?,
        }
        converter.finish(out)
    }

    fn convert_arguments<C: Conversion>(
        &self,
        arguments: &[OsString],
        conversion: C,
        out: &mut impl Write,
    ) -> Outcome {
        if self.input.is_some() || self.column.is_some() {
            let message = format!(
                "with --input or --column, no {} can be an argument; name a file with `--input FILE`",
                C::INPUT
            );
            return Err(Error::new(Code::InvalidArgument, message).into());
        }
        let mut converter = Converter::new(conversion, Progress::hidden());
        for (argument, number) in arguments.iter().zip(1_u64..) {
            let text = argument.to_string_lossy();
            let (place, text) = (format_args!("{} {number}", C::INPUT), Ok(pasted::unwrap(&text)));
            if let Some(value) = converter.convert(place, text, out)? {
                converter.conversion.write_line(&value, out)?;
            }
        }
        converter.finish(out)
    }

    /// The input, and its length if that is known.
    fn open(&self) -> Result<(Box<dyn Read>, Option<u64>), Failure> {
        let Some(path) = self.input.as_ref().filter(|path| path.as_os_str() != "-") else {
            return Ok((Box::new(io::stdin().lock()), None));
        };
        let file = File::open(path).map_err(|cause| {
            Failure::System(format!("cannot open {}: {cause}; check --input", path.display()))
        })?;
        let length = file.metadata().ok().map(|metadata| metadata.len());
        Ok((Box::new(file), length))
    }
}

fn convert_lines<C: Conversion>(
    input: impl Read,
    converter: &mut Converter<C>,
    out: &mut impl Write,
) -> Outcome {
    let (mut lines, mut previous, mut has_warned) = (Lines::new(input), None, false);
    for number in 1_u64.. {
        // Answer before blocking, for a terminal or `tail -f`.
        if !lines.has_line_ready() {
            out.flush()?;
        }
        let Some(line) = lines.next_line().map_err(Failure::Input)? else { break };
        let text = match &line {
            Line::Text(text) => match pasted::unwrap(text) {
                "" => continue,
                text => Ok(text),
            },
            Line::TooLong => Err(Error::new(
                Code::InvalidId,
                format!(
                    "the line is over {MAX_LINE_BYTES} bytes long; give one {} a line",
                    C::INPUT
                ),
            )),
        };
        let skipped = previous.replace(number).map(|it| it + 1).filter(|next| *next < number);
        if let Some(skipped) = skipped.filter(|_| !has_warned) {
            has_warned = true;
            converter.make_way(out)?;
            log::warn!(
                "line {skipped} is empty and was skipped, so the output's lines no longer pair \
                 with the input's; to keep every row, give the input a header and use --column"
            );
        }
        if let Some(value) = converter.convert(format_args!("line {number}"), text, out)? {
            converter.conversion.write_line(&value, out)?;
        }
    }
    Ok(())
}
