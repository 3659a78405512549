//! Many IDs as one ASCII text. JavaScript cuts a string in a fraction of the time that it takes to
//! be handed one.

use snowmint::{Uuid, binding};

/// Empty if there are none to be had. A single call then says why.
pub fn uuid7_page(count: u32) -> Vec<u8> {
    let mut uuids = vec![Uuid::nil(); count as usize];
    if binding::guard(|| snowmint::uuid7_fill(&mut uuids)).is_err() {
        return Vec::new();
    }
    let texts: Vec<_> = uuids.iter().map(|uuid| binding::hyphenated(uuid.as_u128())).collect();
    texts.into_flattened()
}

/// Each ID follows a character that gives its length.
pub fn decimal_page(ids: &[u64]) -> Vec<u8> {
    let (mut page, mut digits) = (Vec::with_capacity(ids.len() * 21), itoa::Buffer::new());
    for id in ids {
        let text = digits.format(*id);
        page.push(text.len() as u8);
        page.extend_from_slice(text.as_bytes());
    }
    page
}
