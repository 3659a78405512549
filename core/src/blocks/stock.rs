//! The numbers in hand, and how many more to fetch. Reads no clock and does no I/O.

use std::collections::VecDeque;

use crate::sequencer::Run;
use crate::store::Block;

pub(super) struct Stock {
    blocks: VecDeque<Block>,
    count: u64,
    block_size: u64,
    step: u64,
}

impl Stock {
    pub(super) fn new(block_size: u64, step: u64) -> Self {
        Self { blocks: VecDeque::new(), count: 0, block_size, step }
    }

    pub(super) fn add(&mut self, block: Block) {
        self.blocks.extend(Some(block).filter(|block| block.count > 0));
        self.count += block.count;
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// 1 to `want` numbers, if there are any.
    pub(super) fn take(&mut self, want: usize) -> Option<Run> {
        let block = self.blocks.front_mut()?;
        let count = block.count.min(want as u64);
        let run = Run::new(block.first, self.step, count as usize);
        *block = Block { first: block.first + count * self.step, count: block.count - count };
        if block.count == 0 {
            self.blocks.pop_front();
        }
        self.count -= count;
        Some(run)
    }

    /// How many numbers to fetch, in whole blocks, while callers wait for `wanted`.
    pub(super) fn shortfall(&self, wanted: u64) -> u64 {
        // Not before a tenth of the last block is used, so that a short life wastes only one.
        let is_low = self.count <= self.block_size - self.block_size.div_ceil(10);
        let ahead = u64::from(is_low && self.block_size > 1);
        let blocks = wanted.saturating_sub(self.count).div_ceil(self.block_size).max(ahead);
        blocks.saturating_mul(self.block_size)
    }
}
