//! Names and values, as parts of a statement. A prepared statement would cost a second round trip.

/// A binary string. It has no escapes, so it means the same in every `sql_mode` and character set.
pub(super) fn literal(bytes: impl AsRef<[u8]>) -> String {
    let is_plain = |c: char| matches!(c, ' '..='~' | '\n') && !matches!(c, '\'' | '\\');
    match str::from_utf8(bytes.as_ref()) {
        Ok(text) if text.chars().all(is_plain) => format!("_binary'{text}'"),
        _ => hexadecimal(bytes.as_ref()),
    }
}

/// Text, to compare with a name in `information_schema`.
pub(super) fn text_literal(text: &str) -> String {
    format!("_utf8mb4 {}", hexadecimal(text.as_bytes()))
}

pub(super) fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

fn hexadecimal(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let digits: String = digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect();
    format!("X'{digits}'")
}
