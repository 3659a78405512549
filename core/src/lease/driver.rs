//! Who makes the renewal machine's calls.

use super::Leaser;

pub(crate) enum Driver {
    /// Our own thread, for a leaser that may block.
    Thread(Box<dyn Leaser>),
    /// The caller who wants an ID, for a leaser that answers at once.
    Inline(Box<dyn Leaser>),
    /// A binding, which asks for each step and hands in each reply from its event loop.
    External,
}

impl Driver {
    pub(crate) fn for_blocking(leaser: Box<dyn Leaser>) -> Self {
        if crate::system::HAS_THREADS { Self::Thread(leaser) } else { Self::Inline(leaser) }
    }
}
