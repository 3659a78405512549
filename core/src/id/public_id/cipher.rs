//! NIST FF1 over the 63 bits of an ID, most significant first.

use std::fmt;

use aes::Aes256;
use fpe::ff1::{FF1, NumeralString, Operations};

use super::low_bits;
use crate::SnowflakeId;
use crate::error::{Result, bail};

const KEY_BYTES: usize = 32;
const MAX_TWEAK_BYTES: usize = 1024;
const RADIX: u32 = 2;
const ID_BITS: usize = 63;

/// Maps an ID to a public one and back, so that a URL shows neither when a row was made nor how
/// many there are. Every 63-bit number decrypts to some ID: a public ID proves nothing.
///
/// ```
/// let cipher = snowmint::Cipher::new(&[7; 32])?;
/// let public = cipher.encrypt(175928847299117063)?;
/// assert_eq!(cipher.decrypt(public)?, 175928847299117063.into());
/// # Ok::<(), snowmint::Error>(())
/// ```
pub struct Cipher {
    /// Boxed, so that a move leaves no copy of the key behind.
    ff1: Box<FF1<Aes256>>,
    tweak: Box<[u8]>,
}

impl Cipher {
    /// A cipher with a key of 32 random bytes.
    pub fn new(key: &[u8]) -> Result<Self> {
        Self::with_tweak(key, &[])
    }

    /// Each `tweak`, such as a table's name, gives another map from the same key. It is no secret.
    pub fn with_tweak(key: &[u8], tweak: &[u8]) -> Result<Self> {
        if key.len() != KEY_BYTES {
            bail!(
                InvalidArgument,
                "the key is {} bytes long; pass {KEY_BYTES} random bytes, and decode a key that is \
                 in hex or base64 first",
                key.len()
            );
        }
        if tweak.len() > MAX_TWEAK_BYTES {
            let length = tweak.len();
            bail!(InvalidArgument, "the tweak is {length} bytes long; use up to {MAX_TWEAK_BYTES}");
        }
        let ff1 = FF1::new(key, RADIX).expect("2 is a radix");
        Ok(Self { ff1: Box::new(ff1), tweak: tweak.into() })
    }

    /// The public form of `id`.
    pub fn encrypt(&self, id: impl Into<SnowflakeId>) -> Result<SnowflakeId> {
        let public = self.ff1.encrypt(&self.tweak, &Bits::of(id.into())?);
        Ok(public.expect("FF1 takes 63 bits").value.into())
    }

    /// The ID whose public form is `public`.
    pub fn decrypt(&self, public: impl Into<SnowflakeId>) -> Result<SnowflakeId> {
        let id = self.ff1.decrypt(&self.tweak, &Bits::of(public.into())?);
        Ok(id.expect("FF1 takes 63 bits").value.into())
    }
}

/// Leaves out the key.
impl fmt::Debug for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cipher").finish_non_exhaustive()
    }
}

/// An ID, or half of one. The numerals of `fpe` itself take whole bytes, or need big integers.
struct Bits {
    value: u64,
    count: usize,
}

impl Bits {
    fn of(id: SnowflakeId) -> Result<Self> {
        Ok(Self { value: low_bits(id)?, count: ID_BITS })
    }

    fn low(value: u64, count: usize) -> Self {
        Self { value: value & ((1 << count) - 1), count }
    }
}

impl NumeralString for Bits {
    type Ops = Self;

    fn is_valid(&self, radix: u32) -> bool {
        radix == RADIX
    }

    fn numeral_count(&self) -> usize {
        self.count
    }

    fn split(&self) -> (Self, Self) {
        let low_count = self.count.div_ceil(2);
        (Self::low(self.value >> low_count, self.count / 2), Self::low(self.value, low_count))
    }

    fn concat(high: Self, low: Self) -> Self {
        Self { value: high.value << low.count | low.value, count: high.count + low.count }
    }
}

impl Operations for Bits {
    type Bytes = [u8; 4];

    fn numeral_count(&self) -> usize {
        self.count
    }

    fn to_be_bytes(&self, _radix: u32, _length: usize) -> [u8; 4] {
        u32::try_from(self.value).expect("half an ID has 32 bits at most").to_be_bytes()
    }

    fn add_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, count: usize) -> Self {
        Self::low(self.value.wrapping_add(number(other)), count)
    }

    fn sub_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, count: usize) -> Self {
        Self::low(self.value.wrapping_sub(number(other)), count)
    }
}

fn number(big_endian: impl Iterator<Item = u8>) -> u64 {
    big_endian.fold(0, |number, byte| number << 8 | u64::from(byte))
}
