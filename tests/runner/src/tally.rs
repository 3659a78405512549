//! Counts tests across every runner, so that a run ends with one line.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
pub struct Tally {
    passed: u64,
    failed: u64,
    failed_suites: Vec<String>,
    skipped: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.failed_suites.extend(other.failed_suites);
        self.skipped.extend(other.skipped);
    }

    pub fn has_failures(&self) -> bool {
        self.failed > 0
    }

    /// Adds a suite's counts. A suite that ran nothing has failed.
    pub fn record(&mut self, suite: &str, passed: u64, failed: u64) {
        let failed = failed.max(u64::from(passed == 0));
        eprintln!("==> {suite}: {passed} ok, {failed} not ok");
        self.passed += passed;
        self.failed += failed;
        if failed > 0 {
            self.failed_suites.push(suite.to_owned());
        }
    }

    /// Adds one test that the chores ran themselves.
    pub fn check(&mut self, name: &str, outcome: Result<()>) {
        if let Err(error) = &outcome {
            eprintln!("{error:?}");
        }
        self.record(name, outcome.is_ok().into(), outcome.is_err().into());
    }

    /// Notes tests that could not run. In CI that is a failure.
    pub fn skip(&mut self, suite: &str, reason: &str) {
        eprintln!("==> SKIPPED {suite}: {reason}");
        self.skipped.push(format!("{suite}: {reason}"));
    }

    /// The tool that a suite needs, or else a skip that says why it is missing.
    pub fn or_skip<T>(&mut self, suite: &str, tool: Result<T>) -> Option<T> {
        tool.inspect_err(|error| self.skip(suite, &error.to_string())).ok()
    }

    pub fn finish(self) -> Result<()> {
        for skipped in &self.skipped {
            println!("SKIPPED {skipped}");
        }
        println!("{} passed, {} failed", self.passed, self.failed);
        ensure!(self.failed == 0, "failures in: {}", self.failed_suites.join(", "));
        ensure!(
            self.skipped.is_empty() || std::env::var_os("CI").is_none(),
            "CI allows no skipped test"
        );
        Ok(())
    }
}
