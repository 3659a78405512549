//! The number of each error code. A number, once released, never changes.

use std::ffi::{CStr, c_char};

use snowmint::Code;

/// SNOWMINT_OK, SNOWMINT_NOTHING, or an error code, which is positive.
pub type Status = i32;

/// Success.
pub const SNOWMINT_OK: Status = 0;
/// Neither a result nor an error: `try_next` would have to wait, or a leaser has no lease.
// Far from -1 and -errno, which a callback might return for a failure.
pub const SNOWMINT_NOTHING: Status = -1000;
/// An argument or option is wrong.
pub const SNOWMINT_INVALID_ARGUMENT: Status = 1;
/// The text or number is not an ID of this layout.
pub const SNOWMINT_INVALID_ID: Status = 2;
/// The clock stepped back. Minting resumes when it has caught up.
pub const SNOWMINT_CLOCK_MOVED_BACKWARDS: Status = 3;
/// The clock is too far from the store's.
pub const SNOWMINT_CLOCK_SKEW: Status = 4;
/// The tick is full and the clock stands still.
pub const SNOWMINT_SEQUENCE_EXHAUSTED: Status = 5;
/// The layout has no time left.
pub const SNOWMINT_TIME_EXHAUSTED: Status = 6;
/// Every allowed worker is leased.
pub const SNOWMINT_NO_FREE_WORKER: Status = 7;
/// There is no lease at present. Minting resumes when there is one.
pub const SNOWMINT_LEASE_EXPIRED: Status = 8;
/// The namespace belongs to another layout.
pub const SNOWMINT_LAYOUT_MISMATCH: Status = 9;
/// The store or leaser did not answer.
pub const SNOWMINT_STORE_UNAVAILABLE: Status = 10;
/// The store refused access.
pub const SNOWMINT_STORE_DENIED: Status = 11;
/// The store might lose a write.
pub const SNOWMINT_STORE_UNSAFE: Status = 12;
/// A stored record is damaged.
pub const SNOWMINT_STORE_CORRUPT: Status = 13;
/// A counter has no numbers left.
pub const SNOWMINT_COUNTER_EXHAUSTED: Status = 14;
/// This generator cannot be used in a child process.
pub const SNOWMINT_FORKED: Status = 15;
/// The generator was closed.
pub const SNOWMINT_CLOSED: Status = 16;
/// This version or platform cannot do that.
pub const SNOWMINT_UNSUPPORTED: Status = 17;
/// The system gave no secure randomness.
pub const SNOWMINT_ENTROPY_UNAVAILABLE: Status = 18;
/// A bug in snowmint.
pub const SNOWMINT_INTERNAL: Status = 19;

const CODES: &[(Status, Code, &CStr)] = &[
    (SNOWMINT_INVALID_ARGUMENT, Code::InvalidArgument, c"invalid_argument"),
    (SNOWMINT_INVALID_ID, Code::InvalidId, c"invalid_id"),
    (SNOWMINT_CLOCK_MOVED_BACKWARDS, Code::ClockMovedBackwards, c"clock_moved_backwards"),
    (SNOWMINT_CLOCK_SKEW, Code::ClockSkew, c"clock_skew"),
    (SNOWMINT_SEQUENCE_EXHAUSTED, Code::SequenceExhausted, c"sequence_exhausted"),
    (SNOWMINT_TIME_EXHAUSTED, Code::TimeExhausted, c"time_exhausted"),
    (SNOWMINT_NO_FREE_WORKER, Code::NoFreeWorker, c"no_free_worker"),
    (SNOWMINT_LEASE_EXPIRED, Code::LeaseExpired, c"lease_expired"),
    (SNOWMINT_LAYOUT_MISMATCH, Code::LayoutMismatch, c"layout_mismatch"),
    (SNOWMINT_STORE_UNAVAILABLE, Code::StoreUnavailable, c"store_unavailable"),
    (SNOWMINT_STORE_DENIED, Code::StoreDenied, c"store_denied"),
    (SNOWMINT_STORE_UNSAFE, Code::StoreUnsafe, c"store_unsafe"),
    (SNOWMINT_STORE_CORRUPT, Code::StoreCorrupt, c"store_corrupt"),
    (SNOWMINT_COUNTER_EXHAUSTED, Code::CounterExhausted, c"counter_exhausted"),
    (SNOWMINT_FORKED, Code::Forked, c"forked"),
    (SNOWMINT_CLOSED, Code::Closed, c"closed"),
    (SNOWMINT_UNSUPPORTED, Code::Unsupported, c"unsupported"),
    (SNOWMINT_ENTROPY_UNAVAILABLE, Code::EntropyUnavailable, c"entropy_unavailable"),
    (SNOWMINT_INTERNAL, Code::Internal, c"internal"),
];

const _: () = assert!(CODES.len() == Code::ALL.len(), "every error code needs a number");

pub(crate) fn from_code(code: Code) -> Status {
    CODES.iter().find(|row| row.1 == code).map_or(SNOWMINT_INTERNAL, |row| row.0)
}

pub(crate) fn to_code(status: Status) -> Option<Code> {
    CODES.iter().find(|row| row.0 == status).map(|row| row.1)
}

/// The name that a status has in every language, such as "lease_expired"; otherwise "ok",
/// "nothing" or "unknown". The text lives for ever.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_status_name(status: Status) -> *const c_char {
    let name = match status {
        SNOWMINT_OK => c"ok",
        SNOWMINT_NOTHING => c"nothing",
        _ => CODES.iter().find(|row| row.0 == status).map_or(c"unknown", |row| row.2),
    };
    name.as_ptr()
}
