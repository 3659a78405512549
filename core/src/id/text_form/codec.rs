//! A Snowflake ID as prefixed text, and encrypted if there is a key.

use super::base32::{ID_LENGTH, STRICT};
use super::prefix;
#[cfg(feature = "cipher")]
use crate::Cipher;
use crate::SnowflakeId;
use crate::error::Result;

/// Writes the Snowflake IDs of one type as a prefix and 13 lower-case characters, and reads them
/// back. Each ID has exactly one text.
///
/// ```
/// let orders = snowmint::Codec::new("ord")?;
/// assert_eq!(orders.encode(175928847299117063)?, "ord_04w86bb0g4007");
/// assert_eq!(orders.decode("ord_04w86bb0g4007")?, 175928847299117063.into());
/// assert!(orders.decode("usr_04w86bb0g4007").is_err());
/// # Ok::<(), snowmint::Error>(())
/// ```
#[derive(Debug)]
pub struct Codec {
    prefix: Box<str>,
    #[cfg(feature = "cipher")]
    cipher: Option<Cipher>,
}

impl Codec {
    /// A codec whose text sorts as its ID does, and hides nothing. A prefix has up to 63
    /// lower-case letters, with underscores only between them.
    pub fn new(prefix: &str) -> Result<Self> {
        prefix::check(prefix)?;
        Ok(Self {
            prefix: prefix.into(),
            #[cfg(feature = "cipher")]
            cipher: None,
        })
    }

    /// A codec that encrypts each ID, as a [`Cipher`] does whose tweak is the prefix. `key` is 32
    /// random bytes.
    #[cfg(feature = "cipher")]
    pub fn with_key(prefix: &str, key: &[u8]) -> Result<Self> {
        let plain = Self::new(prefix)?;
        Ok(Self { cipher: Some(Cipher::with_tweak(key, prefix.as_bytes())?), ..plain })
    }

    /// The prefix, without the underscore that follows it.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The text of `id`.
    pub fn encode(&self, id: impl Into<SnowflakeId>) -> Result<String> {
        let id = id.into();
        #[cfg(feature = "cipher")]
        let id = self.cipher.as_ref().map_or(Ok(id), |cipher| cipher.encrypt(id))?;
        let mut text = String::with_capacity(self.prefix.len() + 1 + ID_LENGTH);
        if !self.prefix.is_empty() {
            text.push_str(&self.prefix);
            text.push(prefix::SEPARATOR);
        }
        text.extend(STRICT.write::<ID_LENGTH>(u64::from(id).into()).map(char::from));
        Ok(text)
    }

    /// The ID of `text`, which must have this codec's prefix. Text that was made up or that has
    /// another key still gives some ID, so this proves nothing.
    pub fn decode(&self, text: &str) -> Result<SnowflakeId> {
        let digits = prefix::strip(text, Some(&self.prefix))?;
        let read = |bits| STRICT.read(digits, bits, text, "an ID of this codec").map(|n| n as u64);
        #[cfg(feature = "cipher")]
        if let Some(cipher) = &self.cipher {
            return cipher.decrypt(read(63)?);
        }
        Ok(read(64)?.into())
    }
}
