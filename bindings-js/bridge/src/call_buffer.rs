//! Memory through which the hottest calls pass their numbers. Compiled JavaScript reads and writes
//! it in line, where the engines' own conversions would be most of the call.

use crate::{objects, polling};

/// `engines/call-buffer.ts` has the same layout. Any bytes are a valid one.
#[repr(C)]
pub struct CallBuffer {
    /// The ID that was minted, or is to be decoded.
    id: u64,
    /// A generator, or a kept layout.
    handle: u32,
    waiter: u32,
    /// JavaScript clears it before each call, so that it never takes an old ID for a new one.
    is_done: u32,
    /// Time, worker, sequence, datacenter, machine and shard, with -1 for none.
    fields: [f64; 6],
    /// The shard to mint in.
    shard: f64,
}

impl CallBuffer {
    pub const EMPTY: Self =
        Self { id: 0, handle: 0, waiter: 0, is_done: 0, fields: [0.0; 6], shard: 0.0 };

    /// Polls for one ID.
    #[inline(always)]
    pub fn next(&mut self) {
        if let Some(id) = polling::next(self.handle, self.waiter) {
            (self.id, self.is_done) = (id, 1);
        }
    }

    /// Polls for one ID in a shard.
    pub fn next_in_shard(&mut self) {
        if let Some(id) = polling::next_in_shard(self.handle, self.waiter, self.shard) {
            (self.id, self.is_done) = (id, 1);
        }
    }

    /// If it cannot, the request of the same name says why.
    #[inline]
    pub fn decode(&mut self) {
        let layout = objects::with(|objects| objects.layouts.get(self.handle as usize).copied());
        if let Some(Ok(it)) = layout.map(|layout| layout.decode(self.id)) {
            let fields = [
                Some(it.timestamp_ms),
                Some(it.worker),
                Some(it.sequence),
                it.datacenter,
                it.machine,
                it.shard,
            ];
            self.fields = fields.map(|field| field.map_or(-1.0, |field| field as f64));
            self.is_done = 1;
        }
    }
}
