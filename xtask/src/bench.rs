//! Judges the lines that the benchmarks print, and shows them as tables. Fields are split by tabs:
//!
//! | line | target |
//! |---|---|
//! | `time WORK ROLE NAME NS_PER_ID` | each `ours` is as fast as the work's fastest `peer`; a `reference` is only shown |
//! | `rate WORK IDS_A_SECOND` | 95% of what the default layout allows |
//! | `memory WORK EARLY_KB LATE_KB` | flat over 100 million IDs |
//! | `peak WORK KB` | under 20 MB |

use anyhow::{Context, Result, bail, ensure};
use xshell::Shell;

use crate::language::Language;
use crate::setup;
use crate::table::{self, grouped};

const LEAST_RATE: u64 = 4_096_000 / 100 * 95;
/// Room for a garbage collector to settle. A leak of one byte for each 20 IDs exceeds it.
const MOST_GROWTH_KB: u64 = 4_500;
const PEAK_LIMIT_KB: u64 = 20_000_000 / 1024;

pub fn run(sh: &Shell, languages: &[&dyn Language]) -> Result<()> {
    let mut report = Report::default();
    for language in languages {
        setup::progress(&format!("measuring {}", language.name()));
        report.add(&language.bench(sh)?).with_context(|| format!("in {}", language.name()))?;
    }
    let header = ["work", "library", "ns per ID", "against the fastest peer", "target"];
    println!("\n{}", table::markdown(header, &report.times));
    println!("{}", table::markdown(["work", "measured", "target", "result"], &report.limits));
    ensure!(report.misses.is_empty(), "missed targets: {}", report.misses.join("; "));
    println!("Every target is met.");
    Ok(())
}

pub fn measurement(text: &str, line: &str) -> Result<f64> {
    let number = text.parse::<f64>().ok().filter(|n| n.is_finite() && *n > 0.0);
    number.with_context(|| format!("{text:?} is no measurement, in {line:?}"))
}

#[derive(Default)]
struct Report {
    times: Vec<[String; 5]>,
    limits: Vec<[String; 4]>,
    misses: Vec<String>,
}

struct Time<'a> {
    work: &'a str,
    role: &'a str,
    name: &'a str,
    ns: f64,
}

impl Report {
    /// Adds the output of one language's benchmark.
    fn add(&mut self, output: &str) -> Result<()> {
        let mut times = Vec::new();
        for line in output.lines().filter(|line| !line.is_empty()) {
            let number = |text| measurement(text, line);
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["time", work, role @ ("ours" | "peer" | "reference"), name, ns] => {
                    times.push(Time { work, role, name, ns: number(ns)? });
                }
                ["rate", work, rate] => self.add_rate(work, number(rate)? as u64),
                ["memory", work, early, late] => {
                    self.add_memory(work, number(early)? as u64, number(late)? as u64);
                }
                ["peak", work, kb] => self.add_peak(work, number(kb)? as u64),
                _ => bail!("cannot read the line {line:?}"),
            }
        }
        ensure!(times.iter().any(|time| time.role == "ours"), "the benchmark did not time us");
        for time in &times {
            self.add_time(time, &times);
        }
        Ok(())
    }

    fn add_time(&mut self, &Time { work, role, name, ns }: &Time, all: &[Time]) {
        let peers = all.iter().filter(|other| other.work == work && other.role == "peer");
        let ratio = peers.map(|peer| peer.ns).reduce(f64::min).map(|fastest| ns / fastest);
        let verdict = match (role, ratio) {
            ("ours", Some(ratio)) => self.judge(&format!("{work}, {name}"), ratio <= 1.0),
            ("ours", None) => "no peer".into(),
            _ => role.into(),
        };
        let ratio = ratio.map_or("-".into(), |ratio| format!("{ratio:.2}×"));
        self.times.push([work.into(), name.into(), format!("{ns:.1}"), ratio, verdict]);
    }

    fn add_rate(&mut self, work: &str, rate: u64) {
        let measured = format!("{} IDs a second", grouped(rate));
        let target = format!("at least {}", grouped(LEAST_RATE));
        self.add_limit(work, measured, target, rate >= LEAST_RATE);
    }

    fn add_memory(&mut self, work: &str, early_kb: u64, late_kb: u64) {
        let measured = format!("{} kB, then {} kB", grouped(early_kb), grouped(late_kb));
        let target = format!("grows by at most {} kB", grouped(MOST_GROWTH_KB));
        self.add_limit(work, measured, target, late_kb <= early_kb + MOST_GROWTH_KB);
    }

    fn add_peak(&mut self, work: &str, kb: u64) {
        let measured = format!("{} kB at the peak", grouped(kb));
        self.add_limit(work, measured, "under 20 MB".into(), kb < PEAK_LIMIT_KB);
    }

    fn add_limit(&mut self, work: &str, measured: String, target: String, met: bool) {
        let verdict = self.judge(&format!("{work}, {measured}"), met);
        self.limits.push([work.into(), measured, target, verdict]);
    }

    fn judge(&mut self, what: &str, met: bool) -> String {
        if !met {
            self.misses.push(what.into());
        }
        if met { "met" } else { "MISSED" }.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misses(lines: &str) -> Result<usize> {
        let mut report = Report::default();
        report.add(&format!("time\tw\tours\tus\t10\n{lines}"))?;
        Ok(report.misses.len())
    }

    #[test]
    fn only_a_faster_peer_of_the_same_work_is_a_miss() {
        assert_eq!(misses("time\tw\tpeer\ta\t50\ntime\tw\tpeer\tb\t9.9").unwrap(), 1);
        assert_eq!(misses("time\tw\tpeer\ta\t10\ntime\tw\treference\tb\t1").unwrap(), 0);
        assert_eq!(misses("time\tother\tpeer\ta\t1").unwrap(), 0);
    }

    #[test]
    fn each_limit_is_missed_just_beyond_its_edge() {
        for (met, missed) in [
            ("rate\tw\t3891200", "rate\tw\t3891199"),
            ("memory\tw\t9000\t13500", "memory\tw\t9000\t13501"),
            ("peak\tw\t19530", "peak\tw\t19531"),
        ] {
            assert_eq!((misses(met).unwrap(), misses(missed).unwrap()), (0, 1), "{met}");
        }
    }

    #[test]
    fn output_that_measures_nothing_is_an_error() {
        for line in ["time\tw\tpeer\ta\tNaN", "time\tw\trival\ta\t5", "memory\tw\t0\t0", "done"] {
            assert!(misses(line).is_err(), "{line}");
        }
        assert!(Report::default().add("").is_err());
    }
}
