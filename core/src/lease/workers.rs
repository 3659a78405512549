//! A set of workers, such as `0-31,40`.

use std::fmt;

use crate::Layout;
use crate::error::{Result, bail};
use crate::id::layout::check_range;
use crate::quote::quoted;
use crate::text::{check_length, digits};

/// Messages name no more ranges than this.
const MAX_SHOWN_RANGES: usize = 8;

/// Inclusive ranges in rising order, which neither overlap nor touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WorkerSet(Vec<(u64, u64)>);

impl WorkerSet {
    pub(crate) fn new(mut ranges: Vec<(u64, u64)>) -> Self {
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self(ranges)
    }

    pub(crate) fn parse(text: &str, layout: &Layout) -> Result<Self> {
        check_length("`workers`", text)?;
        let ranges = text.split(',').map(|part| parse_range(part.trim(), layout));
        Ok(Self::new(ranges.collect::<Result<_>>()?))
    }

    pub(crate) fn ranges(&self) -> &[(u64, u64)] {
        &self.0
    }

    pub(crate) fn contains(&self, worker: u64) -> bool {
        self.0.iter().any(|&(first, last)| (first..=last).contains(&worker))
    }
}

#[cfg(not(target_family = "wasm"))]
impl WorkerSet {
    pub(crate) fn count(&self) -> u64 {
        self.0.iter().map(|(first, last)| last - first + 1).sum()
    }

    /// Any member but those in `taken`, each as likely as the next. `taken` holds only members.
    pub(crate) fn choose(&self, taken: &std::collections::BTreeSet<u64>) -> Result<Option<u64>> {
        let mut place = crate::system::entropy::random_below(self.count() - taken.len() as u64)?;
        for &(first, last) in &self.0 {
            let mut worker = first + place;
            for &other in taken.range(first..=last) {
                worker += u64::from(other <= worker);
            }
            if worker <= last {
                return Ok(Some(worker));
            }
            place = worker - last - 1;
        }
        Ok(None)
    }
}

fn parse_range(part: &str, layout: &Layout) -> Result<(u64, u64)> {
    let (first, last) = part.split_once('-').unwrap_or((part, part));
    let Some((first, last)) = digits(first.trim()).zip(digits(last.trim())) else {
        bail!(
            InvalidArgument,
            "{} in `workers` is neither a worker nor a range; write a set such as 0-31,40, from 0 \
             to {}",
            quoted(part),
            layout.max_worker()
        );
    };
    if first > last {
        bail!(InvalidArgument, "{first}-{last} in `workers` is reversed; write {last}-{first}");
    }
    check_range("worker", last, layout.max_worker())?;
    Ok((first, last))
}

impl fmt::Display for WorkerSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, &(first, last)) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "," })?;
            match index {
                MAX_SHOWN_RANGES => return f.write_str("…"),
                _ if first == last => write!(f, "{first}")?,
                _ => write!(f, "{first}-{last}")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn set(text: &str) -> WorkerSet {
        WorkerSet::parse(text, &Layout::default()).unwrap()
    }

    #[test]
    fn ranges_are_sorted_and_joined() {
        assert_eq!(set("40, 8 - 31,0-9,32,3").to_string(), "0-32,40");
    }

    #[test]
    fn a_choice_reaches_every_free_worker_and_no_other() {
        let (workers, taken) = (set("2-6,9,20-22"), BTreeSet::from([2, 4, 5, 9, 22]));
        let chosen: BTreeSet<_> = (0..1000).map(|_| workers.choose(&taken).unwrap()).collect();
        assert_eq!(chosen, [3, 6, 20, 21].map(Some).into());
        assert_eq!(set("2,9").choose(&[2, 9].into()).unwrap(), None);
    }
}
