//! Errors in both directions: what a user's callback threw, and what JavaScript is to throw.

use std::error::Error as StdError;
use std::{fmt, iter};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::{BoxError, Code, Error};

/// Stands for a thrown value, which stays in JavaScript until it becomes an error's `cause`.
#[derive(Clone, Debug, Deserialize)]
pub struct Thrown {
    /// The callback that threw.
    by: String,
    /// Present if the value was a `SnowmintError`.
    code: Option<String>,
    message: String,
}

impl Thrown {
    pub fn into_error(self) -> BoxError {
        match self.code.as_deref().map(str::parse) {
            Some(Ok(code)) => Error::new(code, self.message.clone()).with_source(self).into(),
            _ => self.into(),
        }
    }
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl StdError for Thrown {}

pub fn describe(error: &Error) -> Json {
    let thrown = iter::successors(error.source(), |&cause| cause.source())
        .find_map(|cause| cause.downcast_ref::<Thrown>());
    json!({
        "code": error.code().as_str(),
        "message": error.message(),
        "thrownBy": thrown.map(|thrown| &thrown.by),
    })
}

/// The error for what only a mistake in the package can cause.
#[cold]
pub fn bug(what: &str) -> Error {
    Error::new(Code::Internal, format!("{what}; this is a bug in snowmint, so please report it"))
}

/// Panics in a build for tests, to show that a panic does not cross into JavaScript.
pub fn test_hook() {
    if cfg!(feature = "test-hooks") {
        panic!("forced by the test-hooks feature");
    }
}
