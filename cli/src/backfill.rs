//! `snowmint backfill`: a new ID for each time of a list or a table.

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Args;
use snowmint::binding::{self, Value};
use snowmint::{Result, SnowflakeId};

use crate::conversion::{Conversion, Refusal};
use crate::inputs::Input;
use crate::options::{LayoutOption, StoreOption, whole_number};
use crate::progress::Progress;
use crate::report::Outcome;
use crate::times::TimeOptions;

#[derive(Args)]
#[command(after_help = "Give it the same --leaser, --namespace and --layout as the generators of \
    the column. Each run uses up one worker that the pool has never leased.")]
pub struct Backfill {
    /// Times in the past; with none or -, one a line from standard input
    #[arg(value_name = "TIME", allow_negative_numbers = true)]
    times: Vec<OsString>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    spelling: TimeOptions,
    /// The shard of every ID, if the layout has one
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = whole_number)]
    shard: Option<u64>,
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    layout: LayoutOption,
    /// The pool within the store
    #[arg(long, value_name = "NAME", env = "SNOWMINT_NAMESPACE", hide_env_values = true)]
    namespace: Option<String>,
    /// The workers that may be claimed, such as 992-1023
    #[arg(long, value_name = "SET", env = "SNOWMINT_WORKERS", hide_env_values = true)]
    workers: Option<String>,
    /// Claim only a worker of this datacenter
    #[arg(long, value_name = "N", env = "SNOWMINT_DATACENTER", hide_env_values = true)]
    datacenter: Option<String>,
    /// How long to wait for the store
    #[arg(long, value_name = "MS", env = "SNOWMINT_ACQUIRE_TIMEOUT_MS", hide_env_values = true)]
    acquire_timeout_ms: Option<String>,
    /// How far the clock may be from the store's; 0 for no limit
    #[arg(long, value_name = "MS", env = "SNOWMINT_MAX_CLOCK_SKEW_MS", hide_env_values = true)]
    max_clock_skew_ms: Option<String>,
}

impl Backfill {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let ids = self.open()?;
        binding::check_shard(&ids.layout(), self.shard)?;
        let minting = Minting { ids, shard: self.shard, spelling: &self.spelling };
        self.input.convert(&self.times, minting, Progress::on_terminal(), out)
    }

    /// It is lazy, so that a mistyped column or an empty input uses up no worker.
    fn open(&self) -> Result<snowmint::Backfill> {
        let mut builder = snowmint::Backfill::builder().layout(self.layout.parse()?).lazy(true);
        for (name, given) in [
            ("namespace", &self.namespace),
            ("workers", &self.workers),
            ("datacenter", &self.datacenter),
            ("acquire_timeout_ms", &self.acquire_timeout_ms),
            ("max_clock_skew_ms", &self.max_clock_skew_ms),
        ] {
            if let Some(text) = given {
                binding::backfill::set_option(&mut builder, name, Value::Text(text))?;
            }
        }
        builder.open(&self.store.leaser)
    }
}

struct Minting<'a> {
    ids: snowmint::Backfill,
    shard: Option<u64>,
    spelling: &'a TimeOptions,
}

impl Conversion for Minting<'_> {
    type Value = SnowflakeId;

    const INPUT: &'static str = "time";

    fn convert(&self, text: &str) -> Result<SnowflakeId, Refusal> {
        let time = self.spelling.read(text)?;
        binding::backfill::at(&self.ids, self.shard, time).map_err(|error| {
            let is_before_epoch = time.as_ms() < self.ids.layout().epoch_ms();
            let has_claim_failed = !is_before_epoch && self.ids.worker().is_none();
            if has_claim_failed { Refusal::Run(error) } else { Refusal::Value(error) }
        })
    }

    fn write_line(&self, id: &SnowflakeId, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{id}")
    }

    fn columns(&self) -> Vec<&'static str> {
        vec!["new_id"]
    }

    fn write_cells(
        &self,
        id: &SnowflakeId,
        delimiter: char,
        out: &mut impl Write,
    ) -> io::Result<()> {
        write!(out, "{delimiter}{id}")
    }
}
