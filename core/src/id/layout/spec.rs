//! Layouts as text: the presets, and spec strings that change them.

use std::fmt;
use std::str::FromStr;

use super::{Layout, Order, Spec};
use crate::Timestamp;
use crate::error::{Error, Result, bail, error};
use crate::id::timestamp::{MAX_MS, PROBABLY_SECONDS};
use crate::quote::quoted;
use crate::text::{check_length, digits, nearest};

const KEYS: [&str; 8] =
    ["epoch", "tick", "time", "worker", "sequence", "datacenter", "order", "shard"];

/// Workers, sequences and shards must be exact as JavaScript numbers.
const MAX_FIELD_BITS: u32 = 53;

const fn preset(epoch_ms: u64, [time, worker, sequence]: [u32; 3], datacenter: u32) -> Spec {
    Spec {
        epoch_ms,
        tick_ms: 1,
        time_bits: time,
        worker_bits: worker,
        sequence_bits: sequence,
        datacenter_bits: datacenter,
        shard_bits: 0,
        order: Order::WorkerSequence,
    }
}

pub(super) const DEFAULT: Spec = preset(1_704_067_200_000, [41, 10, 12], 5);

const SONYFLAKE: Spec =
    Spec { tick_ms: 10, order: Order::SequenceWorker, ..preset(1_409_529_600_000, [39, 16, 8], 0) };

pub(super) const PRESETS: [(&str, Spec); 8] = [
    ("default", DEFAULT),
    ("twitter", preset(1_288_834_974_657, [41, 10, 12], 5)),
    ("discord", preset(1_420_070_400_000, [42, 10, 12], 5)),
    ("instagram", preset(1_314_220_021_721, [41, 13, 10], 0)),
    ("sonyflake", SONYFLAKE),
    ("sonyflake2", Spec { epoch_ms: 1_735_689_600_000, ..SONYFLAKE }),
    ("tsid", preset(1_577_836_800_000, [42, 10, 12], 0)),
    ("mastodon", preset(0, [48, 0, 16], 0)),
];

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        check_length("the layout", text)?;
        let mut parts = text.split(',').map(str::trim).peekable();
        let base = parts.next_if(|part| !part.contains('=')).map_or(Ok(DEFAULT), named)?;
        let mut spec = base;
        let mut seen = Vec::new();
        for part in parts {
            let (key, value) = split(part)?;
            if seen.contains(&key) {
                bail!(InvalidArgument, "the layout sets `{key}` twice; keep one");
            }
            seen.push(key);
            spec.set(key, value)?;
        }
        if spec.worker_bits != base.worker_bits && !seen.contains(&"datacenter") {
            spec.datacenter_bits = 0;
        }
        spec.validate()?;
        Ok(Self::of(spec))
    }
}

fn named(name: &str) -> Result<Spec> {
    if name.is_empty() {
        bail!(InvalidArgument, "the layout is empty; name a preset such as `default`, or a spec");
    }
    let preset = PRESETS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    preset.map(|(_, spec)| *spec).ok_or_else(|| {
        let nearest = nearest(name, Layout::presets());
        error!(
            InvalidArgument,
            "{} is not a layout preset; the nearest is `{nearest}`",
            quoted(name)
        )
    })
}

fn split(part: &str) -> Result<(&'static str, &str)> {
    let Some((key, value)) = part.split_once('=') else {
        bail!(
            InvalidArgument,
            "{} in the layout is not key=value; only its first part may be a preset",
            quoted(part)
        );
    };
    match KEYS.iter().find(|known| known.eq_ignore_ascii_case(key.trim())) {
        Some(known) => Ok((known, value.trim())),
        None => {
            let nearest = nearest(key, KEYS);
            bail!(
                InvalidArgument,
                "{} is not a layout key; the nearest is `{nearest}`",
                quoted(key)
            )
        }
    }
}

impl Spec {
    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let refuse = |expected: &str| {
            error!(InvalidArgument, "the layout's `{key}` is {}; use {expected}", quoted(value))
        };
        let number = |least: u64, most: u64| {
            let number = digits(value).filter(|number| (least..=most).contains(number));
            number.ok_or_else(|| refuse(&format!("a whole number from {least} to {most}")))
        };
        let bits = |least| number(least, MAX_FIELD_BITS.into()).map(|bits| bits as u32);
        match key {
            "epoch" => self.epoch_ms = value.parse::<Timestamp>()?.as_ms(),
            "tick" => self.tick_ms = number(1, u32::MAX.into())?,
            "time" => self.time_bits = bits(1)?,
            "worker" => self.worker_bits = bits(0)?,
            "sequence" => self.sequence_bits = bits(0)?,
            "datacenter" => self.datacenter_bits = bits(0)?,
            "shard" => self.shard_bits = bits(0)?,
            _ => {
                self.order = [Order::WorkerSequence, Order::SequenceWorker]
                    .into_iter()
                    .find(|order| order.as_str().eq_ignore_ascii_case(value))
                    .ok_or_else(|| refuse("worker-sequence or sequence-worker"))?;
            }
        }
        Ok(())
    }

    fn validate(&self) -> Result<()> {
        let Self { time_bits, worker_bits, sequence_bits, datacenter_bits, shard_bits, .. } = *self;
        let width = self.width();
        if width > u64::BITS {
            let rest = match shard_bits {
                0 => format!(" and sequence {sequence_bits}"),
                _ => format!(", sequence {sequence_bits} and shard {shard_bits}"),
            };
            bail!(
                InvalidArgument,
                "time {time_bits}, worker {worker_bits}{rest} make {width} bits; narrow them to 64 \
                 at most"
            );
        }
        if datacenter_bits > worker_bits {
            bail!(
                InvalidArgument,
                "`datacenter` takes {datacenter_bits} bits, but the worker has only {worker_bits}; \
                 give it fewer"
            );
        }
        if u128::from(self.epoch_ms) + (u128::from(self.tick_ms) << time_bits) > (MAX_MS + 1).into()
        {
            bail!(
                InvalidArgument,
                "the layout would last beyond the Unix time {MAX_MS} ms; use fewer time bits or a \
                 shorter tick"
            );
        }
        Ok(())
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spec = &self.spec;
        // As a bare number, such an epoch would not parse again.
        if PROBABLY_SECONDS.contains(&spec.epoch_ms) {
            write!(f, "epoch={}", Timestamp(spec.epoch_ms))?;
        } else {
            write!(f, "epoch={}", spec.epoch_ms)?;
        }
        write!(
            f,
            ",tick={},time={},worker={},sequence={},datacenter={},order={}",
            spec.tick_ms,
            spec.time_bits,
            spec.worker_bits,
            spec.sequence_bits,
            spec.datacenter_bits,
            spec.order
        )?;
        // Only if there is one, since stores hold this text, and earlier releases lack the key.
        if spec.shard_bits > 0 {
            write!(f, ",shard={}", spec.shard_bits)?;
        }
        Ok(())
    }
}
