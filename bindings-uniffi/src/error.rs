//! Errors, on their way to the caller's language and back from its callbacks.

use std::error::Error as StdError;
use std::sync::Arc;
use std::{fmt, iter};

use snowmint::{BoxError, Error, binding};

/// What a callback threw. The core only keeps it, so that it can be the cause of a later failure.
#[uniffi::export(foreign)]
pub trait Origin: Send + Sync {}

/// The one error of the library.
#[derive(uniffi::Error)]
pub enum SnowmintError {
    /// `code` is stable, such as `no_free_worker`. `detail` gives the cause and the remedy.
    Failure { code: String, detail: String, origin: Option<Arc<dyn Origin>> },
    /// Any other error of a callback. The library never throws this.
    Foreign { origin: Option<Arc<dyn Origin>> },
}

/// Every exported function runs inside this, so that a panic arrives as `internal`.
#[inline]
pub fn boundary<T>(body: impl FnOnce() -> snowmint::Result<T>) -> Result<T, SnowmintError> {
    binding::guard(body).map_err(SnowmintError::from)
}

pub fn panic_if_hooked() {
    if cfg!(feature = "test-hooks") {
        panic!("forced by a test");
    }
}

impl From<Error> for SnowmintError {
    #[cold]
    fn from(error: Error) -> Self {
        let mut causes = iter::successors(error.source(), |&cause| cause.source());
        let origin = causes.find_map(|cause| cause.downcast_ref::<Thrown>()?.0.clone());
        Self::Failure { code: error.code().to_string(), detail: error.message().into(), origin }
    }
}

/// Its text may hold a password, so it is dropped.
impl From<uniffi::UnexpectedUniFFICallbackError> for SnowmintError {
    fn from(_: uniffi::UnexpectedUniFFICallbackError) -> Self {
        Self::Foreign { origin: None }
    }
}

impl SnowmintError {
    /// As the core takes a callback's error: only ours keeps its code.
    pub fn into_core(self) -> BoxError {
        match self {
            Self::Failure { code, detail, origin } => {
                let error = code.parse().map_or_else(|bad| bad, |code| Error::new(code, detail));
                error.with_source(Thrown(origin)).into()
            }
            Self::Foreign { origin } => Thrown(origin).into(),
        }
    }
}

impl fmt::Display for SnowmintError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failure { code, detail, .. } => write!(f, "{code}: {detail}"),
            Self::Foreign { .. } => Thrown(None).fmt(f),
        }
    }
}

impl fmt::Debug for SnowmintError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

struct Thrown(Option<Arc<dyn Origin>>);

impl StdError for Thrown {}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a callback threw an error")
    }
}

impl fmt::Debug for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
