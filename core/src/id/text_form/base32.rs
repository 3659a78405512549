//! Crockford's base32 of a number, with the spare bits at the top. RFC 4648 puts them at the
//! bottom, so its encoders give other text.

use uuid::Uuid;

use crate::Id;
use crate::error::{Result, bail};
use crate::quote::quoted;
use crate::text::check_id_length;

/// The length of 64 bits.
pub(crate) const ID_LENGTH: usize = 13;
/// The length of 128 bits.
pub(crate) const UUID_LENGTH: usize = 26;

const DIGIT_BITS: usize = 5;
const NO_DIGIT: u8 = u8::MAX;

/// The digits that a form writes, and the bytes that it reads.
pub(super) struct Alphabet {
    digits: [u8; 32],
    values: [u8; 256],
    described: &'static str,
}

/// That of TypeID and `Codec`, in which an ID has only one spelling.
pub(super) static STRICT: Alphabet = Alphabet::new(
    *b"0123456789abcdefghjkmnpqrstvwxyz",
    "digits and lower-case letters other than i, l, o and u",
);

/// That of TSID and ULID, which reads either case, and the letters that look like 0 and 1.
static LENIENT: Alphabet =
    Alphabet::new(*b"0123456789ABCDEFGHJKMNPQRSTVWXYZ", "digits and letters other than U")
        .lenient();

impl Alphabet {
    const fn new(digits: [u8; 32], described: &'static str) -> Self {
        let mut values = [NO_DIGIT; 256];
        let mut value = 0;
        while value < digits.len() {
            values[digits[value] as usize] = value as u8;
            value += 1;
        }
        Self { digits, values, described }
    }

    const fn lenient(mut self) -> Self {
        self.values[b'O' as usize] = 0;
        self.values[b'I' as usize] = 1;
        self.values[b'L' as usize] = 1;
        let mut letter = b'a';
        while letter <= b'z' {
            self.values[letter as usize] = self.values[letter.to_ascii_uppercase() as usize];
            letter += 1;
        }
        self
    }

    /// `number` as `LENGTH` digits of ASCII.
    #[inline]
    pub(super) fn write<const LENGTH: usize>(&self, number: u128) -> [u8; LENGTH] {
        let digit = |place: usize| self.digits[(number >> (DIGIT_BITS * place)) as usize & 31];
        std::array::from_fn(|index| digit(LENGTH - 1 - index))
    }

    /// The number of `bits` bits that `digits` spell. For messages, `text` is the whole input and
    /// `form` what it should have been.
    pub(super) fn read(&self, digits: &str, bits: usize, text: &str, form: &str) -> Result<u128> {
        let value = |byte: u8| self.values[usize::from(byte)];
        let is_stray = |c: &char| !c.is_ascii() || value(*c as u8) == NO_DIGIT;
        if let Some(stray) = digits.chars().find(is_stray) {
            bail!(
                InvalidId,
                "{} is not {form}, because it has the character {}; its base32 part may hold only {}",
                quoted(text),
                quoted(&stray.to_string()),
                self.described
            );
        }
        let length = bits.div_ceil(DIGIT_BITS);
        if digits.len() != length {
            bail!(
                InvalidId,
                "{} is not {form}, because its base32 part has {} characters and not {length}; \
                 check that it was copied whole",
                quoted(text),
                digits.len()
            );
        }
        let greatest_first = (1 << (bits % DIGIT_BITS)) - 1;
        if value(digits.as_bytes()[0]) > greatest_first {
            bail!(
                InvalidId,
                "{} is not {form}, because it is wider than {bits} bits; its base32 part must \
                 begin with 0 to {}",
                quoted(text),
                char::from(self.digits[usize::from(greatest_first)])
            );
        }
        Ok(digits.bytes().fold(0, |number, byte| number << DIGIT_BITS | u128::from(value(byte))))
    }
}

/// A Snowflake ID as a TSID's 13 characters, or a UUID as a ULID's 26, in Crockford's base32.
///
/// ```
/// assert_eq!(snowmint::to_base32(32), "0000000000010");
/// assert_eq!(snowmint::from_base32("000000000001o")?, 32.into());
/// # Ok::<(), snowmint::Error>(())
/// ```
pub fn to_base32(id: impl Into<Id>) -> String {
    let text = |ascii: &[u8]| ascii.iter().copied().map(char::from).collect();
    match id.into() {
        Id::Snowflake(id) => text(&LENIENT.write::<ID_LENGTH>(u64::from(id).into())),
        Id::Uuid(uuid) => text(&LENIENT.write::<UUID_LENGTH>(uuid.as_u128())),
    }
}

/// The Snowflake ID of a TSID, or the UUID of a ULID. It reads either case, `O` as 0, and `I` and
/// `L` as 1.
pub fn from_base32(text: &str) -> Result<Id> {
    check_id_length(text)?;
    let text = text.trim();
    match text.chars().count() {
        ID_LENGTH => Ok((LENIENT.read(text, 64, text, "a TSID")? as u64).into()),
        UUID_LENGTH => Ok(Uuid::from_u128(LENIENT.read(text, 128, text, "a ULID")?).into()),
        length => bail!(
            InvalidId,
            "{} has {length} characters; pass the {ID_LENGTH} of a TSID or the {UUID_LENGTH} of a \
             ULID",
            quoted(text)
        ),
    }
}
