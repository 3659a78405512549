//! What each language is to reach.

use anyhow::Result;

use self::Aim::{AtLeast, AtMost, Over, Times, TimesBest};
use super::figures::{Figure, Figures};

#[derive(Clone, Copy, Debug)]
pub enum Aim {
    /// At most this many times the work's best peer.
    TimesBest(f64),
    /// At most this many times the named rival.
    Times(f64, &'static str),
    /// At most this much more than the named rival.
    Over(f64, &'static str),
    AtMost(f64),
    AtLeast(f64),
}

pub struct Target {
    work: String,
    name: &'static str,
    aim: Aim,
    /// Where the manual shows a floor above the aim: the bound that catches a regression.
    held_at: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Met,
    AtFloor,
    Missed,
}

pub struct Verdict {
    pub ours: Figure,
    pub rival: Option<Figure>,
    pub aim: Aim,
    /// What the aim bounds: a ratio, a difference or our own figure.
    pub value: f64,
    pub standing: Standing,
}

/// A batch costs at most half of the single call for each ID.
const HALF_OF_SINGLE: Aim = Times(0.5, "single calls");
const FILL_NS: Aim = AtMost(2.0);
const IMPORT_MS: Aim = AtMost(10.0);
/// "The same", for two medians whose rounds are long enough for the machine to drift.
const SAME: f64 = 1.25;

pub fn of(language: &str) -> Vec<Target> {
    let (own, runtime) = match language {
        "rust" => (rust(), "Rust"),
        "c" => (c(), "C"),
        "python" => (python(), "Python"),
        "node" => (node(), "Node"),
        "start" => return start(),
        "sql" => return sql(),
        "tickets" => return tickets(),
        _ => return jvm(),
    };
    own.into_iter().chain(long_runs(runtime)).chain([burst(runtime)]).collect()
}

fn rust() -> Vec<Target> {
    let tail = |pace, name| {
        target(&format!("Rust 99.9th percentile, {pace}"), name, Times(SAME, "no renewal"))
    };
    vec![
        target("Rust UUIDv7", "uuid7", TimesBest(0.2)),
        target("Rust UUIDv7", "uuid7", Times(1.0, "fast-uuid-v7")).held_at(1.2),
        target(
            "Rust UUIDv7, 2 threads with a generator each",
            "Uuid7Generator",
            Times(1.1, "fast-uuid-v7"),
        ),
        target("Rust decoding", "Layout::decode", TimesBest(1.0)).held_at(1.7),
        target("Rust decoding text", "decode", TimesBest(1.0)),
        target("Rust Snowflake", "next_id", TimesBest(0.5)),
        target("Rust Snowflake batch", "fill", Times(1.0, "ferroid")),
        target("Rust Snowflake batch", "fill", FILL_NS),
        target("Rust Snowflake, 2 threads", "next_id", TimesBest(1.0)),
        target("Rust UUIDv7, 2 threads", "uuid7", TimesBest(1.0)),
        tail("flat out", "renewals"),
        tail("flat out", "a store that hangs"),
        tail("every 10 µs", "renewals"),
        tail("every 10 µs", "a store that hangs"),
        target("Command line, peak memory", "100 million IDs", AtMost(20.0)),
        target("Command line, peak memory", "a table of 10 million rows", AtMost(20.0)),
    ]
}

fn c() -> Vec<Target> {
    vec![
        target("C Snowflake", "snowmint_snowflake_next", Over(3.0, "Rust")),
        target("C UUIDv7", "snowmint_uuid7", Over(3.0, "Rust")),
        target("C Snowflake", "snowmint_snowflake_fill", FILL_NS),
    ]
}

fn python() -> Vec<Target> {
    vec![
        target("Python uuid.UUID", "uuid7", TimesBest(1.0 / 3.0)),
        target("Python UUIDv7 text", "uuid7_str", TimesBest(1.0)),
        target("Python TypeID", "typeid", TimesBest(0.25)),
        target("Python column of 5 million", "timestamps_ms", TimesBest(1.5)),
        target("Python Snowflake", "next", TimesBest(0.5)),
        target("Python Snowflake list", "batch", HALF_OF_SINGLE),
        target("Python UUIDv7 text list", "uuid7_str_batch", HALF_OF_SINGLE),
        target("Python uuid.UUID list", "uuid7_batch", HALF_OF_SINGLE).held_at(0.8),
        target("Python Snowflake list", "fill", FILL_NS),
        target("Python one batch", "10 million", Times(SAME, "1 million")),
        target("Python one batch, memory", "10 million", Times(1.05, "1 million")),
        target("Python backfill", "fill", Times(3.0, "NumPy argsort")),
        target("Python backfill, dates", "fill", Times(3.0, "NumPy argsort")),
        target("Python backfill, memory", "growth", AtMost(4500.0)),
        target("Python start", "import", IMPORT_MS),
    ]
}

fn node() -> Vec<Target> {
    vec![
        target("Node UUIDv7 text", "uuid7", TimesBest(0.125)),
        target("Node 26 UUIDv7 text", "uuid7", Times(1.0, "crypto.randomUUIDv7")),
        target("Node TypeID", "typeid", TimesBest(0.25)),
        target("Node Snowflake", "next", TimesBest(0.5)),
        target("Node decoding", "decode", TimesBest(1.0)),
        target("Node decoding text", "decode", TimesBest(1.0)),
        target("Node Snowflake list", "batch", HALF_OF_SINGLE),
        target("Node Snowflake text list", "batchStrings", HALF_OF_SINGLE),
        target("Node UUIDv7 text list", "uuid7Batch", HALF_OF_SINGLE),
        target("Node Snowflake list", "fill", FILL_NS),
        target("Node one batch", "10 million", Times(SAME, "1 million")).held_at(1.6),
        target("Node one batch, memory", "10 million", Times(1.05, "1 million")),
        target("Node start", "require", IMPORT_MS),
        target("Node start", "import", IMPORT_MS).held_at(15.0),
        // `Date.now()` and building the string are most of both wasm rows. Reading whole words,
        // `apply` and `latin1Slice` gain little or lose, and wasm has no cheaper clock.
        target("wasm UUIDv7 text", "uuid7", TimesBest(0.2)).held_at(0.33),
        target("wasm Snowflake", "next", TimesBest(0.5)).held_at(0.75),
        target("wasm decoding", "decode", TimesBest(1.0)),
        target("wasm decoding text", "decode", TimesBest(1.0)),
        burst("wasm"),
        target("wasm full ticks, processor", "fill", AtMost(25.0)),
        target("Browser bundle, gzipped", "snowmint/uuid", AtMost(6.3)),
    ]
}

fn jvm() -> Vec<Target> {
    vec![
        target("JVM Snowflake", "next", TimesBest(1.0)),
        target("JVM Snowflake", "tryNext", Times(1.5, "next")),
        target("JVM Snowflake", "decode", Times(3.0, "next")),
        target("JVM Snowflake", "fill", FILL_NS),
        target("JVM UUID", "uuid7", TimesBest(1.0)),
        burst("JVM"),
    ]
}

fn start() -> Vec<Target> {
    vec![
        target("Node cold start", "snowmint", Times(1.1, "uuid")),
        target("Python cold start", "uuid7", Times(1.1, "uuid-utils")),
        target("Command cold start", "snowmint new", Times(1.1, "uuid")),
    ]
}

fn sql() -> Vec<Target> {
    vec![
        target("PostgreSQL calls", "next_id", TimesBest(0.6)),
        target("PostgreSQL bulk insert", "next_id", TimesBest(1.0)),
    ]
}

/// At least half of the peer's rate.
fn tickets() -> Vec<Target> {
    ["one server", "two servers"].map(|name| target("MySQL tickets", name, TimesBest(2.0))).into()
}

fn long_runs(runtime: &str) -> [Target; 4] {
    [
        // 95% of what the default layout allows.
        target(&format!("{runtime} full ticks, rate"), "fill", AtLeast(3.89)),
        target(&format!("{runtime} full ticks, processor"), "fill", AtMost(10.0)),
        target(&format!("{runtime} Snowflake, long runs"), "10 million", Times(1.05, "1 million")),
        // Room for a collector to settle. A leak of one byte for each 20 IDs exceeds it.
        target(&format!("{runtime} Snowflake, memory"), "growth", AtMost(4500.0)),
    ]
}

/// With `max_ahead_ms`, the default layout is nearly as fast as one whose ticks never fill.
fn burst(runtime: &str) -> Target {
    target(&format!("{runtime} burst of a million"), "running ahead", Times(1.3, "wide layout"))
}

fn target(work: &str, name: &'static str, aim: Aim) -> Target {
    Target { work: work.into(), name, aim, held_at: None }
}

impl Target {
    fn held_at(self, bound: f64) -> Self {
        Self { held_at: Some(bound), ..self }
    }

    pub fn judge(&self, figures: &Figures) -> Result<Verdict> {
        let ours = figures.named(&self.work, self.name)?.clone();
        let rival = match self.aim {
            TimesBest(_) => Some(figures.best_peer(&self.work)?.clone()),
            Times(_, name) | Over(_, name) => Some(figures.named(&self.work, name)?.clone()),
            AtMost(_) | AtLeast(_) => None,
        };
        let value = match (self.aim, &rival) {
            (Over(..), Some(rival)) => ours.against(rival, |ours, theirs| ours - theirs),
            (_, Some(rival)) => ours.ratio_to(rival),
            (_, None) => ours.median,
        };
        let is_met = match self.aim {
            TimesBest(most) | Times(most, _) | Over(most, _) | AtMost(most) => value <= most,
            AtLeast(least) => value >= least,
        };
        let standing = match self.held_at {
            _ if is_met => Standing::Met,
            Some(most) if value <= most => Standing::AtFloor,
            _ => Standing::Missed,
        };
        Ok(Verdict { ours, rival, aim: self.aim, value, standing })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(target: Target) -> Result<Standing> {
        let mut figures = Figures::default();
        figures.add("w\tns\tours\tus\t10\nw\tns\tpeer\tslow\t80\nw\tns\tpeer\tfast\t40")?;
        figures.add("w\tns\tother\tunsafe\t8\nelsewhere\tns\tpeer\tfar\t1")?;
        Ok(target.judge(&figures)?.standing)
    }

    #[test]
    fn each_aim_is_missed_just_beyond_its_edge() {
        for aims in [
            [TimesBest(0.25), TimesBest(0.249)],
            [Times(1.25, "unsafe"), Times(1.249, "unsafe")],
            [Over(2.0, "unsafe"), Over(1.99, "unsafe")],
            [AtMost(10.0), AtMost(9.99)],
            [AtLeast(10.0), AtLeast(10.01)],
        ] {
            let standings = aims.map(|aim| standing(target("w", "us", aim)).unwrap());
            assert_eq!(standings, [Standing::Met, Standing::Missed], "{aims:?}");
        }
    }

    #[test]
    fn a_floor_excuses_a_miss_only_up_to_its_bound() {
        let held = |bound| standing(target("w", "us", TimesBest(0.1)).held_at(bound)).unwrap();
        assert_eq!([0.25, 0.249].map(held), [Standing::AtFloor, Standing::Missed]);
    }

    #[test]
    fn a_target_that_was_not_measured_is_an_error() {
        assert!(standing(target("w", "nobody", AtMost(1e9))).is_err());
        assert!(standing(target("w", "us", Times(1e9, "far"))).is_err());
    }
}
