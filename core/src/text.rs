//! Users' text: how long it may be, and how it is read as a number or a name.

use crate::error::{Code, Error, Result};
use crate::quote::MAX_QUOTED_CHARS;

/// The longest text that is parsed: a setting, an ID or a stored record. Far above real use.
pub(crate) const MAX_PARSED_BYTES: usize = 64 * 1024;

/// The known name that `text` is most like.
pub(crate) fn nearest<'a>(text: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let text: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    let text = text.to_ascii_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&text, &name.to_ascii_lowercase());
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Decimal digits alone: no sign, space or separator.
#[inline]
pub(crate) fn digits(text: &str) -> Option<u64> {
    // So few cannot overflow. `parse` would check that at each digit, and take twice as long.
    if (1..=u64::MAX.ilog10() as usize).contains(&text.len()) {
        let add = |sum, byte| Some(sum * 10 + u64::from(char::from(byte).to_digit(10)?));
        return text.bytes().try_fold(0, add);
    }
    is_digits(text).then(|| text.parse().ok()).flatten()
}

pub(crate) fn check_length(what: &str, text: &str) -> Result<()> {
    check_length_as(Code::InvalidArgument, what, text)
}

pub(crate) fn check_id_length(text: &str) -> Result<()> {
    check_length_as(Code::InvalidId, "the ID", text)
}

fn check_length_as(code: Code, what: &str, text: &str) -> Result<()> {
    match text.len() {
        ..=MAX_PARSED_BYTES => Ok(()),
        length => Err(Error::new(
            code,
            format!("{what} is {length} bytes long; shorten it to {MAX_PARSED_BYTES} at most"),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::digits;

    #[test]
    fn digits_are_read_at_every_length_up_to_the_last_bit() {
        let edges = (0..20).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power)]);
        for number in edges.chain([u64::MAX]) {
            assert_eq!(digits(&number.to_string()), Some(number));
            assert_eq!(digits(&format!("{number:030}")), Some(number));
        }
        for text in ["", "+1", "-1", " 1", "1/", "1:", "1a", "\u{661}", "18446744073709551616"] {
            assert_eq!(digits(text), None, "{text}");
        }
    }
}
