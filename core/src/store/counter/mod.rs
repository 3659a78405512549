//! A named counter in a [`Store`]. Its record only rises, by compare-and-swap, and a block is used
//! only once its write is acknowledged. A write that failed may leave a gap, never a repeat.

mod record;
mod session;
pub(super) mod set;

pub use self::record::Place;
pub(crate) use self::record::{CounterRecord, Series, Stage};
pub(crate) use self::session::{Counter, CounterSession, Wanted};
