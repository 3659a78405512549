//! `snowmint new`: mints in batches, so that memory stays flat for any count.

use std::io::Write;

use clap::{Args, ValueEnum};
use snowmint::{Code, Error, Uuid, host};

use crate::options::{GeneratorOptions, whole_number};
use crate::report::Outcome;

const BATCH: usize = 4096;

#[derive(Args)]
pub struct New {
    /// How many IDs
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    #[arg(value_parser = whole_number)]
    count: u64,
    /// The kind of ID
    #[arg(long = "type", value_name = "TYPE", default_value = "sortable", ignore_case = true)]
    kind: Kind,
    #[command(flatten)]
    options: GeneratorOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// A 64-bit Snowflake ID, from a leased worker
    Sortable,
    /// A UUID that sorts by time
    Uuid7,
    /// A random UUID (version 4)
    Opaque,
}

impl New {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        match self.kind {
            Kind::Sortable => self.snowflakes(out),
            Kind::Uuid7 => self.uuids(out, snowmint::try_uuid7),
            Kind::Opaque => self.uuids(out, snowmint::try_uuid4),
        }
    }

    fn snowflakes(&self, out: &mut impl Write) -> Outcome {
        // Dropping it releases the lease, on an error or a closed pipe too.
        let ids = self.options.open()?;
        let mut batch = [0; BATCH];
        let mut digits = itoa::Buffer::new();
        let mut remaining = self.count;
        while remaining > 0 {
            let batch = &mut batch[..remaining.min(BATCH as u64) as usize];
            ids.fill(batch)?;
            for &id in &*batch {
                write_line(out, digits.format(id).as_bytes())?;
            }
            remaining -= batch.len() as u64;
        }
        Ok(())
    }

    fn uuids(&self, out: &mut impl Write, mint: impl Fn() -> snowmint::Result<Uuid>) -> Outcome {
        // Variables are let through: they are set once, for every command.
        if let Some(flag) = self.options.first_flag() {
            let message = format!("--{flag} has no effect on a UUID; drop it, or drop --type");
            return Err(Error::new(Code::InvalidArgument, message).into());
        }
        (0..self.count).try_for_each(|_| write_line(out, &host::hyphenated(mint()?)))
    }
}

fn write_line(out: &mut impl Write, text: &[u8]) -> Outcome {
    out.write_all(text)?;
    Ok(out.write_all(b"\n")?)
}
