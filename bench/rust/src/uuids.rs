//! UUIDv7 on one thread.

use std::hint::black_box;

use snowmint::Uuid;

use crate::race::{BURST, Rival, race};

pub fn run() {
    let mut buffer = [Uuid::nil(); BURST];
    let rivals = [
        Rival::single("ours", "uuid7", snowmint::uuid7),
        Rival::single("ours", "try_uuid7", || snowmint::try_uuid7().expect("there is randomness")),
        Rival::batch("ours", "uuid7_fill", |count| {
            snowmint::uuid7_fill(black_box(&mut buffer[..count])).expect("there is randomness");
        }),
        Rival::single("peer", "uuid with fast-rng", Uuid::now_v7),
        Rival::single("peer", "uuid7 (the crate)", uuid7::uuid7),
        Rival::single("other", "fast-uuid-v7", fast_uuid_v7::gen_id),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
        Rival::single("other", "the cycle counter alone", || unsafe {
            std::arch::x86_64::_rdtsc()
        }),
    ];
    race("Rust UUIDv7", rivals);

    let rivals = [
        Rival::single("ours", "uuid7", || text(snowmint::uuid7())),
        Rival::single("peer", "uuid with fast-rng", || text(Uuid::now_v7())),
        Rival::single("peer", "uuid7 (the crate)", || uuid7::uuid7().encode()),
        Rival::single("other", "fast-uuid-v7", fast_uuid_v7::gen_id_str),
    ];
    race("Rust UUIDv7 text", rivals);
}

#[inline(always)]
fn text(uuid: Uuid) -> [u8; 36] {
    let mut text = [0; 36];
    uuid.hyphenated().encode_lower(&mut text);
    text
}
