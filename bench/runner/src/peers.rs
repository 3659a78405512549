//! What each peer leaves out of what snowmint promises.

use anyhow::{Context, Result};

const NO_LEASE: &str = "a lease: a fork or a restart can repeat IDs";
const NO_SECRECY: &str = "cryptographic randomness, order, fork safety";
const ONE_THREAD: &str = "order across worker threads";
const VERSION_4: &str = "time or order: it is version 4";
const NO_ID: &str = "an ID: it is the least that a peer could cost";
const NOTHING: &str = "nothing that we found";

const GAPS: &[(&str, &str)] = &[
    ("uuid with fast-rng", "fork safety"),
    ("uuid7 (the crate)", NOTHING),
    ("fast-uuid-v7", NO_SECRECY),
    ("rs-snowflake", "a lease, or uniqueness when the clock steps back"),
    ("snowflaked", NO_LEASE),
    ("snowid", "a lease, or true time after a full tick"),
    ("ferroid", "a lease, or true time: its clock is a thread, which a fork loses"),
    ("ferroid, direct clock", NO_LEASE),
    ("the cycle counter alone", NO_ID),
    ("clock_gettime alone", NO_ID),
    ("libuuid", VERSION_4),
    ("fastuuid7", NOTHING),
    ("fastuuidv7", NO_SECRECY),
    ("c-uuid-v7", "cryptographic randomness by default, safety after a bare `fork()`"),
    ("uuid-utils", "safety after a bare `fork()`"),
    ("typeid-python", "safety after a bare `fork()`, since it uses uuid-utils"),
    ("NumPy's shift and add", "an error for an ID that does not fit the layout"),
    ("NumPy argsort", "an ID: it only sorts the times"),
    ("sonyflake-turbo", NO_LEASE),
    ("snowflake-id", NO_LEASE),
    ("uniku", ONE_THREAD),
    ("uuidv7", ONE_THREAD),
    ("uuid", ONE_THREAD),
    ("Date.now alone", NO_ID),
    ("uuidgen", "order within a millisecond"),
    ("typeid-js", ONE_THREAD),
    ("crypto.randomUUIDv7", "order within a millisecond"),
    ("@sapphire/snowflake", "a lease, or uniqueness in a full tick"),
    ("snowyflake", "a lease: a restart can repeat IDs"),
    ("flake-idgen", "a lease: a restart can repeat IDs"),
    ("nodejs-snowflake", "a lease, or uniqueness when the clock steps back"),
    ("a minimal Java generator", "a lease, or true time: it is the least that a peer could do"),
    ("currentTimeMillis alone", NO_ID),
    ("Hibernate's UUIDv7", NOTHING),
    ("Kotlin's generateV7", NOTHING),
    ("JUG's UUIDv1", "randomness, or order as bytes: it is version 1"),
    ("UUID.randomUUID", VERSION_4),
    ("Instagram's function", "a lease, or uniqueness in a full tick or when the clock steps back"),
    ("Flickr's REPLACE INTO", "failover, or an error for a pair that is set up wrongly"),
];

pub fn does_not_promise(peer: &str) -> Result<&'static str> {
    let entry = GAPS.iter().find(|(name, _)| *name == peer);
    Ok(entry
        .with_context(|| {
            format!("say in `bench/runner/src/peers.rs` what {peer} does not promise")
        })?
        .1)
}
