//! The counters that a node serves, as its flags and variables name them.

use std::collections::BTreeMap;

use clap::Args;
use percent_encoding::percent_decode_str;
use snowmint::{Code, Error};

use super::response::quoted;
use crate::options::whole_number;

#[derive(Args)]
pub struct CounterNames {
    /// A counter that gives sequential IDs; repeat the flag for more
    #[arg(long, value_name = "NAME", env = "SNOWMINT_COUNTER", hide_env_values = true)]
    counter: Vec<String>,
    /// Several counters, each with its own start and step if need be: tickets,photos:start=100:step=2
    #[arg(long, value_name = "LIST", env = "SNOWMINT_COUNTERS", hide_env_values = true)]
    counters: Vec<String>,
}

/// What one counter has in place of --start and --step.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct OwnSeries {
    pub start: Option<u64>,
    pub step: Option<u64>,
}

impl CounterNames {
    pub fn is_empty(&self) -> bool {
        self.counter.is_empty() && self.listed().next().is_none()
    }

    pub fn parse(&self) -> snowmint::Result<BTreeMap<String, OwnSeries>> {
        let mut all = BTreeMap::new();
        for entry in self.listed() {
            let (name, series) = parse_entry(entry).map_err(|flaw| {
                let message =
                    format!("--counters (SNOWMINT_COUNTERS) has {}: {flaw}", quoted(entry));
                Error::new(Code::InvalidArgument, message)
            })?;
            if all.insert(name.clone(), series).is_some_and(|earlier| earlier != series) {
                let message = format!("--counters gives {} two series; keep one", quoted(&name));
                return Err(Error::new(Code::InvalidArgument, message));
            }
        }
        for name in &self.counter {
            all.entry(name.clone()).or_default();
        }
        Ok(all)
    }

    fn listed(&self) -> impl Iterator<Item = &str> {
        let entries = self.counters.iter().flat_map(|list| list.split([',', '\n']));
        entries.map(str::trim).filter(|entry| !entry.is_empty())
    }
}

fn parse_entry(entry: &str) -> Result<(String, OwnSeries), &'static str> {
    let mut parts = entry.split(':').map(str::trim);
    let name = percent_decode_str(parts.next().unwrap_or_default()).decode_utf8();
    let name = name.map_err(|_| "its name is not UTF-8; write a % in a name as %25")?;
    let mut series = OwnSeries::default();
    for part in parts {
        let (option, number) = match part.split_once('=') {
            Some(("start", number)) if series.start.is_none() => (&mut series.start, number),
            Some(("step", number)) if series.step.is_none() => (&mut series.step, number),
            _ => return Err("write NAME or NAME:start=N:step=N, and a colon in a name as %3A"),
        };
        *option = Some(whole_number(number)?);
    }
    Ok((name.into_owned(), series))
}
