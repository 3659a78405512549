//! `snowmint new`: mints in batches, so that memory stays flat for any count.

use std::io::Write;

use clap::Args;
use snowmint::binding::{self, TypeIdText};
use snowmint::{Blocks, Code, Error, Layout, Uuid};

use crate::options::{COUNTER_STORE, GeneratorOptions, whole_number};
use crate::report::Outcome;
use crate::series::{Kind, Series};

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
    /// The prefix of TypeIDs, such as user
    #[arg(long, value_name = "PREFIX")]
    prefix: Option<String>,
    /// The shard of sortable IDs, if the layout has one
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = whole_number)]
    shard: Option<u64>,
    #[command(flatten)]
    options: GeneratorOptions,
}

impl New {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let (name, prefix) = (self.name.clone(), self.prefix.clone());
        match Series::new(self.kind, name, prefix, self.shard, |field| format!("--{field}"))? {
            Series::Sortable { shard } => self.snowflakes(shard, out),
            Series::Uuid7 => self.uuids(out, snowmint::try_uuid7),
            Series::Opaque => self.uuids(out, snowmint::try_uuid4),
            Series::Sequential { name } => self.numbers(&name, out),
            Series::Typeid { prefix } => self.typeids(&prefix, out),
        }
    }

    fn snowflakes(&self, shard: Option<u64>, out: &mut impl Write) -> Outcome {
        self.options.allow_only(&[&["leaser"], binding::OPTIONS], "a sortable ID")?;
        let builder = self.options.builder()?;
        // Before the open, which would tie a new namespace to a layout that was not meant.
        let layout = self.options.text("layout").map_or(Ok(Layout::default()), str::parse)?;
        binding::check_shard(&layout, shard)?;
        // Dropping it releases the lease, on an error or a closed pipe too.
        let ids = builder.open(self.options.leaser())?;
        self.batches(out, |batch| match shard {
            Some(shard) => ids.fill_in_shard(shard, batch),
            None => ids.fill(batch),
        })
    }

    fn numbers(&self, name: &str, out: &mut impl Write) -> Outcome {
        if self.options.has_flag("after_id") {
            return Err(Error::new(Code::InvalidArgument, AFTER_ID_SKIPS_COUNTERS).into());
        }
        // The variable may be there for other commands, so it is no error.
        if self.options.text("after_id").is_some() {
            log::warn!("{AFTER_ID_SKIPS_COUNTERS}");
        }
        self.options
            .allow_only(&[&["leaser", COUNTER_STORE], binding::blocks::OPTIONS], "a counter")?;
        // A batch is one write anyway, and with blocks of one a run leaves no gap behind.
        let builder = self.options.counter_builder(Blocks::builder().block_size(1))?;
        let counter = builder.open_several(&self.options.counter_stores(), name)?;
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

    fn typeids(&self, prefix: &str, out: &mut impl Write) -> Outcome {
        self.options.allow_only(&[], "a TypeID")?;
        let mut text = TypeIdText::new(prefix, 0)?;
        (0..self.count).try_for_each(|_| {
            text.set_uuid(snowmint::try_uuid7()?.as_u128());
            write_line(out, text.as_bytes())
        })
    }
}

fn write_line(out: &mut impl Write, text: &[u8]) -> Outcome {
    out.write_all(text)?;
    Ok(out.write_all(b"\n")?)
}
