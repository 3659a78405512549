//! A counter's numbers, as they are fetched.

/// Every number fits a signed 64-bit column.
pub(crate) const MAX_NUMBER: u64 = i64::MAX as u64;

/// `count` numbers, `step` apart, from `first` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) first: u64,
    pub(crate) step: u64,
    pub(crate) count: u64,
}

impl Block {
    pub(crate) const EMPTY: Self = Self { first: 0, step: 1, count: 0 };

    /// `None` if it is empty, or ends above [`MAX_NUMBER`].
    pub(crate) fn last(self) -> Option<u64> {
        let span = self.count.checked_sub(1)?.checked_mul(self.step)?;
        self.first.checked_add(span).filter(|last| *last <= MAX_NUMBER)
    }
}
