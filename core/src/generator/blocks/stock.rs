//! The numbers in hand, whose they are, and how many more to fetch. Reads no clock and does no I/O.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use crate::id::block::Block;
use crate::sequencer::Run;

pub(super) struct Stock {
    blocks: VecDeque<Block>,
    count: u64,
    /// How many numbers each waiting call wants, the oldest first. No call takes what an earlier
    /// one waits for, and a fetch is for all of them at once, and for nobody who has left.
    queue: Vec<Weak<u64>>,
    block_size: u64,
}

impl Stock {
    pub(super) fn new(block_size: u64) -> Self {
        Self { blocks: VecDeque::new(), count: 0, queue: Vec::new(), block_size }
    }

    pub(super) fn add(&mut self, block: Block) {
        self.blocks.extend(Some(block).filter(|block| block.count > 0));
        self.count += block.count;
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// 1 to `want` numbers. If there are none for this call, it joins the queue as `queued`.
    pub(super) fn take(&mut self, want: usize, queued: &mut Option<Arc<u64>>) -> Option<Run> {
        self.queue.retain(|call| call.strong_count() > 0);
        let own = queued.as_ref().map(Arc::as_ptr);
        let place = self.queue.iter().position(|call| Some(call.as_ptr()) == own);
        let earlier = &self.queue[..place.unwrap_or(self.queue.len())];
        let spare = self.count.saturating_sub(wanted_by(earlier));
        let Some(block) = self.blocks.front_mut().filter(|_| spare > 0) else {
            if place.is_none() {
                self.queue.push(Arc::downgrade(queued.insert(Arc::new(want as u64))));
            }
            return None;
        };
        let count = block.count.min(spare).min(want as u64);
        let run = Run::new(block.first, block.step, count as usize);
        block.first += count * block.step;
        block.count -= count;
        if block.count == 0 {
            self.blocks.pop_front();
        }
        self.count -= count;
        *queued = None;
        Some(run)
    }

    /// Gives up the numbers in hand if they are more than the calls wait for.
    #[cfg(all(feature = "http", not(target_family = "wasm")))]
    pub(super) fn drop_spare(&mut self) {
        if self.count > wanted_by(&self.queue) {
            self.blocks.clear();
            self.count = 0;
        }
    }

    /// How many numbers to fetch, in whole blocks, for the queue and `more`.
    pub(super) fn shortfall(&self, more: u64) -> u64 {
        // Not before a tenth of the last block is used, so that a short life wastes only one.
        let is_low = self.count <= self.block_size - self.block_size.div_ceil(10);
        let ahead = u64::from(is_low && self.block_size > 1);
        let lacking = wanted_by(&self.queue).saturating_add(more).saturating_sub(self.count);
        lacking.div_ceil(self.block_size).max(ahead).saturating_mul(self.block_size)
    }
}

fn wanted_by(queue: &[Weak<u64>]) -> u64 {
    queue.iter().filter_map(Weak::upgrade).fold(0, |sum, count| sum.saturating_add(*count))
}
