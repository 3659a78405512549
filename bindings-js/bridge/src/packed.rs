//! Many IDs as one ASCII text. JavaScript cuts a string in a fraction of the time that it takes to
//! be handed one.

use snowmint::{Uuid, binding};

/// Empty if there are none to be had. A single call then says why.
pub fn packed_uuid7s(count: u32) -> Vec<u8> {
    let mut uuids = vec![Uuid::nil(); count as usize];
    if binding::guard(|| snowmint::uuid7_fill(&mut uuids)).is_err() {
        return Vec::new();
    }
    let texts: Vec<_> = uuids.iter().map(|uuid| binding::hyphenated(uuid.as_u128())).collect();
    texts.into_flattened()
}

/// Each ID follows a character that gives its length.
pub fn packed_decimals(ids: &[u64]) -> Vec<u8> {
    let (mut packed, mut digits) = (Vec::with_capacity(ids.len() * 21), itoa::Buffer::new());
    for id in ids {
        let text = digits.format(*id);
        packed.push(text.len() as u8);
        packed.extend_from_slice(text.as_bytes());
    }
    packed
}
