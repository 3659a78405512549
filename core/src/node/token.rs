//! The secret that a node shares with its clients.

use crate::error::{Result, bail};

const MAX_BYTES: usize = 1024;
const SCHEME: &str = "Bearer ";

/// Visible ASCII, so it cannot end its header. It has neither `Debug` nor `Display`.
pub(crate) struct Token(String);

impl Token {
    pub(crate) fn new(text: &str) -> Result<Self> {
        let is_visible = text.bytes().all(|byte| byte.is_ascii_graphic());
        if !is_visible || !(1..=MAX_BYTES).contains(&text.len()) {
            bail!(
                InvalidArgument,
                "`token` cannot be sent in an HTTP header; give it 1 to {MAX_BYTES} ASCII characters, with \
                 no space or line break"
            );
        }
        Ok(Self(text.to_owned()))
    }

    /// The value of the `Authorization` header.
    pub(crate) fn header(&self) -> String {
        format!("{SCHEME}{}", self.0)
    }

    /// A server's words, which may quote our headers.
    pub(crate) fn hidden_in(&self, text: &str) -> String {
        text.replace(&self.0, "…")
    }

    /// The time taken depends only on the length of `header`.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn is_in(&self, header: &[u8]) -> bool {
        use subtle::ConstantTimeEq;

        let Some((scheme, given)) = header.split_at_checked(SCHEME.len()) else { return false };
        let (own, given) = (self.0.as_bytes(), given.trim_ascii());
        let same_bytes = (given.iter().zip(own.iter().cycle())).map(|(a, b)| a.ct_eq(b));
        let is_same = same_bytes.fold(given.len().ct_eq(&own.len()), |all, same| all & same);
        scheme.eq_ignore_ascii_case(SCHEME.as_bytes()) && is_same.into()
    }
}
