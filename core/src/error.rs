//! One error type, with a stable code that every language shares.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::quote::quoted;

/// The result of a snowmint call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a user's [`Leaser`](crate::Leaser) or [`Clock`](crate::Clock) may fail with.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of an [`Error`]. Its name is the same in every language, and never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
            /// Every code. New ones are added at the end.
            pub const ALL: &'static [Code] = &[$(Code::$variant,)*];

            /// The code's name, such as `no_free_worker`.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// An argument, an option or a leaser's answer cannot be used.
    InvalidArgument = "invalid_argument",
    /// The value is not an ID of the expected kind.
    InvalidId = "invalid_id",
    /// The clock is further behind its highest reading than `max_clock_step_ms`.
    ClockMovedBackwards = "clock_moved_backwards",
    /// The clock is further from the store's than `max_clock_skew_ms`.
    ClockSkew = "clock_skew",
    /// No tick has room, and the clock stands still.
    SequenceExhausted = "sequence_exhausted",
    /// The layout's time has run out.
    TimeExhausted = "time_exhausted",
    /// Every allowed worker is leased.
    NoFreeWorker = "no_free_worker",
    /// The generator has no span at present. It recovers by itself.
    LeaseExpired = "lease_expired",
    /// The namespace belongs to another layout.
    LayoutMismatch = "layout_mismatch",
    /// The store or the leaser failed.
    StoreUnavailable = "store_unavailable",
    /// The store refused the credentials or the certificate.
    StoreDenied = "store_denied",
    /// The store may lose a write that it has acknowledged.
    StoreUnsafe = "store_unsafe",
    /// A stored record is damaged.
    StoreCorrupt = "store_corrupt",
    /// A counter has reached its end.
    CounterExhausted = "counter_exhausted",
    /// This generator cannot mint safely in a forked child.
    Forked = "forked",
    /// The generator is closed.
    Closed = "closed",
    /// This build, platform or leaser cannot do what was asked.
    Unsupported = "unsupported",
    /// The system offers no secure randomness.
    EntropyUnavailable = "entropy_unavailable",
    /// A bug in snowmint.
    Internal = "internal",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Code {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Code::ALL.iter().copied().find(|code| code.as_str() == name);
        known.ok_or_else(|| {
            error!(
                InvalidArgument,
                "there is no error code named {}; use one of the documented codes",
                quoted(name)
            )
        })
    }
}

/// A failure: a [`Code`] for programs, and the cause and remedy for people.
#[derive(Clone, Debug)]
pub struct Error(Arc<Details>);

#[derive(Clone, Debug)]
struct Details {
    code: Code,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    retry_after_ms: Option<u64>,
}

impl Error {
    /// An error for a user's leaser to return. The generator keeps its code.
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Arc::new(Details { code, message, source: None, retry_after_ms: None }))
    }

    /// Keeps `source` as the cause, without putting its text into the message.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<BoxError>) -> Self {
        Arc::make_mut(&mut self.0).source = Some(source.into().into());
        self
    }

    /// What kind of failure this is.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The cause and the remedy, without the code.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// A user's own error as ours. Its text may hold a password, so it stays out of the message.
    pub(crate) fn from_callback(error: BoxError, code: Code, message: &str) -> Self {
        match error.downcast::<Error>() {
            Ok(ours) => *ours,
            Err(foreign) => Error::new(code, message).with_source(foreign),
        }
    }

    #[cfg(any(feature = "http", not(target_family = "wasm")))]
    pub(crate) fn with_retry_after_ms(mut self, wait_ms: u64) -> Self {
        Arc::make_mut(&mut self.0).retry_after_ms = Some(wait_ms);
        self
    }

    /// How soon a store expects its next worker to be free.
    pub(crate) fn retry_after_ms(&self) -> Option<u64> {
        self.0.retry_after_ms
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

/// Runs `body`, and turns a panic in it into an `internal` error.
#[inline]
pub fn guard<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    // Our state is changed in single steps, so a panic leaves none of it half done.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(body))
        .unwrap_or_else(|payload| Err(from_panic(&*payload)))
}

#[cold]
fn from_panic(payload: &(dyn std::any::Any + Send)) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    error!(Internal, "a panic was caught ({text}); please report it as a bug")
}

macro_rules! error {
    ($code:ident, $($message:tt)*) => {
        $crate::Error::new($crate::Code::$code, format!($($message)*))
    };
}

macro_rules! bail {
    ($($error:tt)*) => {
        return Err($crate::error::error!($($error)*))
    };
}

pub(crate) use {bail, error};
