//! Many IDs as one ASCII text, each after a character that gives its length. JavaScript cuts a
//! string in a fraction of the time that it takes to be handed one.

use snowmint::{Uuid, host};

/// Empty if there are none to be had. A single call then says why.
pub fn uuid7_page(count: u32) -> Vec<u8> {
    let mut uuids = vec![Uuid::nil(); count as usize];
    if host::guard(|| snowmint::uuid7_fill(&mut uuids)).is_err() {
        return Vec::new();
    }
    let mut page = Vec::with_capacity(uuids.len() * 37);
    for uuid in uuids {
        add(&mut page, &host::hyphenated(uuid.as_u128()));
    }
    page
}

pub fn decimal_page(ids: &[u64]) -> Vec<u8> {
    let mut page = Vec::with_capacity(ids.len() * 21);
    for id in ids {
        add(&mut page, itoa::Buffer::new().format(*id).as_bytes());
    }
    page
}

#[inline(always)]
fn add(page: &mut Vec<u8>, text: &[u8]) {
    page.push(text.len() as u8);
    page.extend_from_slice(text);
}
