//! `snowmint new`: mints in batches, so that memory stays flat for any count.

use std::io::Write;

use clap::{Args, ValueEnum};
use snowmint::{Blocks, Code, Error, Uuid, binding};

use crate::options::{GeneratorOptions, whole_number};
use crate::report::Outcome;

const BATCH: usize = 4096;

/// For whoever expects `after_id` to keep a counter above the numbers that are already in use.
pub const AFTER_ID_SKIPS_COUNTERS: &str = "--after-id (SNOWMINT_AFTER_ID) applies only to sortable \
    IDs, and has no effect on a counter; to keep a counter above the numbers in use, first run \
    `snowmint counters advance NAME --above N` with the same --leaser and --namespace";

#[derive(Args)]
pub struct New {
    /// How many IDs
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    #[arg(value_parser = whole_number)]
    count: u64,
    /// The kind of ID
    #[arg(long = "type", value_name = "TYPE", default_value = "sortable", ignore_case = true)]
    kind: Kind,
    /// The counter of sequential IDs
    #[arg(long, value_name = "COUNTER")]
    name: Option<String>,
    #[command(flatten)]
    options: GeneratorOptions,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    /// A 64-bit Snowflake ID, from a leased worker
    Sortable,
    /// A UUID that sorts by time
    Uuid7,
    /// A random UUID (version 4)
    Opaque,
    /// A small number from a named counter
    Sequential,
}

impl New {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let mistake = |message| Err(Error::new(Code::InvalidArgument, message).into());
        match (self.kind, &self.name) {
            (Kind::Sequential, Some(name)) => self.numbers(name, out),
            (Kind::Sequential, None) => mistake("sequential IDs come from a counter; add --name"),
            (_, Some(_)) => mistake("--name is a counter's; drop it, or add --type sequential"),
            (Kind::Sortable, None) => self.snowflakes(out),
            (Kind::Uuid7, None) => self.uuids(out, snowmint::try_uuid7),
            (Kind::Opaque, None) => self.uuids(out, snowmint::try_uuid4),
        }
    }

    fn snowflakes(&self, out: &mut impl Write) -> Outcome {
        self.options.allow_only(&[&["leaser"], binding::OPTIONS], "a sortable ID")?;
        // Dropping it releases the lease, on an error or a closed pipe too.
        let ids = self.options.builder()?.open(self.options.leaser())?;
        self.batches(out, |batch| ids.fill(batch))
    }

    fn numbers(&self, name: &str, out: &mut impl Write) -> Outcome {
        if self.options.has_flag("after_id") {
            return Err(Error::new(Code::InvalidArgument, AFTER_ID_SKIPS_COUNTERS).into());
        }
        // The variable may be there for other commands, so it is no error.
        if self.options.text("after_id").is_some() {
            log::warn!("{AFTER_ID_SKIPS_COUNTERS}");
        }
        self.options.allow_only(&[&["leaser"], binding::blocks::OPTIONS], "a counter")?;
        // A batch is one write anyway, and with blocks of one a run leaves no gap behind.
        let counter = self.options.counter(Blocks::builder().block_size(1), name)?;
        let outcome = self.batches(out, |batch| counter.fill(batch));
        counter.close();
        outcome
    }

    fn batches(
        &self,
        out: &mut impl Write,
        fill: impl Fn(&mut [u64]) -> snowmint::Result<()>,
    ) -> Outcome {
        let mut batch = [0; BATCH];
        let mut digits = itoa::Buffer::new();
        let mut remaining = self.count;
        while remaining > 0 {
            let batch = &mut batch[..remaining.min(BATCH as u64) as usize];
            fill(batch)?;
            for &id in &*batch {
                write_line(out, digits.format(id).as_bytes())?;
            }
            remaining -= batch.len() as u64;
        }
        Ok(())
    }

    fn uuids(&self, out: &mut impl Write, mint: impl Fn() -> snowmint::Result<Uuid>) -> Outcome {
        self.options.allow_only(&[], "a UUID")?;
        (0..self.count).try_for_each(|_| write_line(out, &binding::hyphenated(mint()?.as_u128())))
    }
}

fn write_line(out: &mut impl Write, text: &[u8]) -> Outcome {
    out.write_all(text)?;
    Ok(out.write_all(b"\n")?)
}
