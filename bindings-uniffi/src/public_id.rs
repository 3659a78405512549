//! Reversible maps of the 63-bit IDs onto themselves.

use crate::error::{SnowmintError, boundary};
use crate::values::{Id, signed};

/// Maps an ID to a public one and back, hiding time and volume.
#[derive(uniffi::Object)]
pub struct Cipher(snowmint::Cipher);

#[uniffi::export]
impl Cipher {
    /// `key` is 32 random bytes. Each `tweak`, which may be empty, gives another map.
    #[uniffi::constructor]
    fn new(key: Vec<u8>, tweak: Vec<u8>) -> Result<Self, SnowmintError> {
        boundary(|| snowmint::Cipher::with_tweak(&key, &tweak).map(Self))
    }

    fn encrypt(&self, id: Id) -> Result<i64, SnowmintError> {
        boundary(|| self.0.encrypt(id.snowflake()?).map(signed))
    }

    fn decrypt(&self, id: Id) -> Result<i64, SnowmintError> {
        boundary(|| self.0.decrypt(id.snowflake()?).map(signed))
    }
}

/// The ID with its 63 low bits in reverse. It is its own inverse.
#[uniffi::export]
fn scatter(id: Id) -> Result<i64, SnowmintError> {
    boundary(|| snowmint::scatter(id.snowflake()?).map(signed))
}
