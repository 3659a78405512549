//! Memory through which the hottest calls pass their numbers. Compiled JavaScript reads and writes
//! it in line, where the engines' own conversions would be most of the call.

use snowmint::{Decoded, Layout, binding};

use crate::{objects, polling};

/// Room for the longest TypeID.
const TEXT_BYTES: usize = 96;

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
    text_length: u32,
    /// Time, worker, sequence, datacenter, machine and shard, with -1 for none.
    fields: [f64; 6],
    /// The shard to mint in.
    shard: f64,
    /// The ID to be decoded, in ASCII.
    text: [u8; TEXT_BYTES],
}

impl CallBuffer {
    pub const EMPTY: Self = Self {
        id: 0,
        handle: 0,
        waiter: 0,
        is_done: 0,
        text_length: 0,
        fields: [0.0; 6],
        shard: 0.0,
        text: [0; TEXT_BYTES],
    };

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
        self.decode_by(|buffer, layout| binding::decode_snowflake(buffer.id.into(), layout).ok());
    }

    /// As [`Self::decode`], for the text.
    #[inline]
    pub fn decode_text(&mut self) {
        self.decode_by(|buffer, layout| {
            let text = str::from_utf8(buffer.text.get(..buffer.text_length as usize)?).ok()?;
            snowmint::decode(text, layout).ok()
        });
    }

    #[inline(always)]
    fn decode_by(&mut self, decode: impl FnOnce(&Self, &Layout) -> Option<Decoded>) {
        let layout = self.handle as usize;
        if let Some(it) = objects::with(|objects| decode(self, objects.layouts.get(layout)?)) {
            let fields = [
                Some(it.timestamp_ms),
                it.worker,
                it.sequence,
                it.datacenter,
                it.machine,
                it.shard,
            ];
            // No field has more than 53 bits, and a signed number converts in one instruction.
            self.fields = fields.map(|field| field.map_or(-1, u64::cast_signed) as f64);
            self.is_done = 1;
        }
    }
}
