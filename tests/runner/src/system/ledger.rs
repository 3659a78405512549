//! Exact checks for repeats among tens of millions of IDs, in little memory.

use anyhow::{Result, bail};

/// Snowflake IDs, kept as runs of consecutive numbers: a busy tick is one run.
#[derive(Default)]
pub struct Ledger {
    runs: Vec<(u64, u64)>,
}

impl Ledger {
    pub fn add(&mut self, id: u64) {
        match self.runs.last_mut() {
            Some((_, last)) if last.checked_add(1) == Some(id) => *last = id,
            _ => self.runs.push((id, id)),
        }
    }

    /// Fails if an ID is in two of the ledgers, or twice in one.
    pub fn check_distinct<'a>(ledgers: impl IntoIterator<Item = &'a Self>) -> Result<()> {
        let mut runs: Vec<_> = ledgers.into_iter().flat_map(|ledger| &ledger.runs).collect();
        runs.sort();
        for (&&(_, last), &&(next_first, _)) in runs.iter().zip(runs.iter().skip(1)) {
            if next_first <= last {
                bail!("ID {next_first} was minted twice");
            }
        }
        Ok(())
    }
}

/// The IDs of one generator. While each is above the one before, none has repeated.
#[derive(Default)]
pub struct Ascent {
    last: Option<u128>,
}

impl Ascent {
    pub fn add(&mut self, id: u128) -> Result<()> {
        match self.last.replace(id) {
            Some(last) if id <= last => bail!("ID {id:#x} came after {last:#x}"),
            _ => Ok(()),
        }
    }

    pub fn last(&self) -> Option<u128> {
        self.last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(streams: &[&[u64]]) -> Result<(), String> {
        let ledger = |ids: &&[u64]| {
            let mut ledger = Ledger::default();
            ids.iter().for_each(|&id| ledger.add(id));
            ledger
        };
        let ledgers: Vec<_> = streams.iter().map(ledger).collect();
        Ledger::check_distinct(&ledgers).map_err(|error| error.to_string())
    }

    #[test]
    fn runs_that_only_touch_are_distinct() {
        assert_eq!(check(&[&[1, 2, 3, 7], &[4, 5, 6, u64::MAX, 0]]), Ok(()));
    }

    #[test]
    fn a_repeat_between_processes_is_found_anywhere_in_a_run() {
        for id in [4, 5, 6] {
            let found = check(&[&[4, 5, 6], &[20], &[1, id, 9]]);
            assert_eq!(found, Err(format!("ID {id} was minted twice")));
        }
    }

    #[test]
    fn a_repeat_within_one_process_is_found() {
        assert_eq!(check(&[&[1, 2, 2, 3]]), Err("ID 2 was minted twice".into()));
    }

    #[test]
    fn an_id_that_is_not_above_the_last_is_refused() {
        for next in [4, 5] {
            let mut ascent = Ascent::default();
            ascent.add(5).unwrap();
            assert!(ascent.add(next).is_err());
        }
    }
}
