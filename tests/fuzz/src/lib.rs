//! What every parser owes to input that it refuses.

use snowmint::{Code, Result};

/// Room for several quoted pieces of the input, but not for a long input whole.
const MAX_MESSAGE_BYTES: usize = 2000;

/// The value, or nothing after an error that has one of `codes` and fits one line of a log.
#[track_caller]
pub fn accepted<T>(outcome: Result<T>, codes: &[Code]) -> Option<T> {
    if let Err(error) = &outcome {
        let message = error.message();
        assert!(codes.contains(&error.code()), "{error}");
        assert!(message.len() <= MAX_MESSAGE_BYTES, "{error}");
        assert!(!message.contains(char::is_control), "{message:?}");
    }
    outcome.ok()
}
