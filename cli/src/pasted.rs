//! What files, spreadsheets and chat programs put around an ID. The core reads the ID itself.

use snowmint::{Code, Error, SnowflakeId};

/// Opening and closing marks. `="…"` and a lone `'` are how spreadsheets keep digits as text.
const QUOTES: [(&str, &str); 7] =
    [("\"", "\""), ("'", "'"), ("`", "`"), ("“", "”"), ("‘", "’"), ("=\"", "\""), ("'", "")];

const SEPARATORS: [char; 5] = [',', ';', '|', '\t', ' '];

/// How many digits of a number a spreadsheet keeps.
const SPREADSHEET_DIGITS: usize = 15;

/// Takes off padding, empty columns at the end, and one pair of quotes.
pub fn unwrap(text: &str) -> &str {
    let text = text.trim_start_matches(is_blank);
    let text = text.trim_end_matches(|c| is_blank(c) || matches!(c, ',' | ';'));
    let quoted = QUOTES.iter().find_map(|(open, close)| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|inner| !inner.contains(open))
    });
    quoted.unwrap_or(text).trim_matches(is_blank)
}

/// Space, and what cannot be seen: joined files have byte-order marks in the middle, and copied
/// text has marks of direction and of zero width.
fn is_blank(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || c == '\u{feff}'
}

/// The core's `error` about `text`, unless it took two columns such as `17,7` for a float.
pub fn explain(text: &str, error: Error) -> Error {
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    if !text.contains(SEPARATORS) || !has_digit || has_exponent(text) {
        return error;
    }
    let message = "it has separators, as between columns or groups of digits; give one plain ID a \
                   line, or name the ID's column with --column";
    Error::new(Code::InvalidId, message)
}

/// The core's error about `text`, if that is a number which a spreadsheet has rounded.
pub fn rounded(text: &str) -> Option<Error> {
    let is_numeric = text.bytes().all(|byte| byte.is_ascii_digit() || b".,eE+".contains(&byte));
    (is_numeric && has_exponent(text)).then(|| text.parse::<SnowflakeId>().err())?
}

fn has_exponent(text: &str) -> bool {
    text.contains("E+") || text.contains("e+")
}

/// Notices IDs that a spreadsheet has rounded and written in full. Any one of them looks sound.
#[derive(Default)]
pub struct RoundedIds {
    rounded: u64,
    sound: u64,
}

impl RoundedIds {
    pub fn note(&mut self, text: &str) {
        let rest = text.as_bytes().get(SPREADSHEET_DIGITS..).unwrap_or_default();
        if rest.len() >= 2 && text.bytes().all(|byte| byte.is_ascii_digit()) {
            let is_rounded = rest.iter().all(|digit| *digit == b'0');
            *if is_rounded { &mut self.rounded } else { &mut self.sound } += 1;
        }
    }

    pub fn warn(&self) {
        // One or two may end in zeros by chance.
        if self.rounded >= 3 && self.sound == 0 {
            log::warn!(
                "every ID has only zeros after its first {SPREADSHEET_DIGITS} digits, so a \
                 spreadsheet has probably rounded them; fetch them again from their source, as text"
            );
        }
    }
}
