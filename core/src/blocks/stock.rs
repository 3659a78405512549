//! The numbers in hand, whose they are, and how many more to fetch. Reads no clock and does no I/O.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use crate::sequencer::Run;
use crate::store::Block;

/// A waiting caller's wish for so many numbers. Dropping it, which takes no lock, withdraws it. So a
/// ticket server fetches for all its callers at once, and for nobody else.
pub(super) struct Order(Arc<u64>);

pub(super) struct Stock {
    blocks: VecDeque<Block>,
    count: u64,
    /// The oldest first. No caller takes what an earlier one waits for.
    orders: Vec<Weak<u64>>,
    block_size: u64,
    step: u64,
}

impl Stock {
    pub(super) fn new(block_size: u64, step: u64) -> Self {
        Self { blocks: VecDeque::new(), count: 0, orders: Vec::new(), block_size, step }
    }

    pub(super) fn add(&mut self, block: Block) {
        self.blocks.extend(Some(block).filter(|block| block.count > 0));
        self.count += block.count;
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// 1 to `want` numbers, which ends `order`. If there are none for this caller, it places that.
    pub(super) fn take(&mut self, want: usize, order: &mut Option<Order>) -> Option<Run> {
        self.orders.retain(|order| order.strong_count() > 0);
        let own = order.as_ref().map(|order| Arc::as_ptr(&order.0));
        let place = self.orders.iter().position(|order| Some(order.as_ptr()) == own);
        let spare = self
            .count
            .saturating_sub(wanted_by(&self.orders[..place.unwrap_or(self.orders.len())]));
        let Some(block) = self.blocks.front_mut().filter(|_| spare > 0) else {
            if place.is_none() {
                self.orders.push(Arc::downgrade(&order.insert(Order(Arc::new(want as u64))).0));
            }
            return None;
        };
        let count = block.count.min(spare).min(want as u64);
        let run = Run::new(block.first, self.step, count as usize);
        *block = Block { first: block.first + count * self.step, count: block.count - count };
        if block.count == 0 {
            self.blocks.pop_front();
        }
        self.count -= count;
        *order = None;
        Some(run)
    }

    /// How many numbers to fetch, in whole blocks, for the orders and `more`.
    pub(super) fn shortfall(&self, more: u64) -> u64 {
        // Not before a tenth of the last block is used, so that a short life wastes only one.
        let is_low = self.count <= self.block_size - self.block_size.div_ceil(10);
        let ahead = u64::from(is_low && self.block_size > 1);
        let lacking = wanted_by(&self.orders).saturating_add(more).saturating_sub(self.count);
        lacking.div_ceil(self.block_size).max(ahead).saturating_mul(self.block_size)
    }
}

fn wanted_by(orders: &[Weak<u64>]) -> u64 {
    orders.iter().filter_map(Weak::upgrade).fold(0, |sum, count| sum.saturating_add(*count))
}
