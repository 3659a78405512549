//! The name of a type before an ID, as the `user` in `user_01h4…`, by the rules of TypeID 0.3.

use crate::error::{Result, bail};
use crate::quote::quoted;
use crate::text::check_id_length;

pub(super) const MAX_LENGTH: usize = 63;
pub(crate) const SEPARATOR: char = '_';

const RULE: &str = "up to 63 lower-case letters from a to z, with underscores only between them";

#[inline]
fn is_valid(prefix: &str) -> bool {
    prefix.len() <= MAX_LENGTH
        && prefix.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_'))
        && !prefix.starts_with(SEPARATOR)
        && !prefix.ends_with(SEPARATOR)
}

/// Refuses a prefix that a program chose. The empty one is valid.
#[inline]
pub(super) fn check(prefix: &str) -> Result<()> {
    if !is_valid(prefix) {
        bail!(InvalidArgument, "{} cannot be a prefix; use {RULE}", quoted(prefix));
    }
    Ok(())
}

/// What follows the prefix of `text`, which must be `expected` if that is given.
pub(super) fn strip<'a>(text: &'a str, expected: Option<&str>) -> Result<&'a str> {
    check_id_length(text)?;
    let (found, rest) = text.rsplit_once(SEPARATOR).unwrap_or(("", text));
    if !is_valid(found) || found.is_empty() && rest.len() < text.len() {
        bail!(InvalidId, "{} does not begin with a valid prefix, which has {RULE}", quoted(text));
    }
    match expected.filter(|expected| *expected != found) {
        None => Ok(rest),
        Some("") => bail!(InvalidId, "{} has a prefix; pass an ID without one", quoted(text)),
        Some(expected) => bail!(
            InvalidId,
            "{} is not an ID of this type; pass one that has the prefix \"{expected}\"",
            quoted(text)
        ),
    }
}
