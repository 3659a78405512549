//! What files, spreadsheets and chat programs put around an ID. The core reads the ID itself.

use snowmint::{Code, Error};

/// Opening and closing marks. `="…"` and a lone `'` are how spreadsheets keep digits as text.
const QUOTES: [(&str, &str); 7] =
    [("\"", "\""), ("'", "'"), ("`", "`"), ("“", "”"), ("‘", "’"), ("=\"", "\""), ("'", "")];

const SEPARATORS: [char; 5] = [',', ';', '|', '\t', ' '];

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
    let has_exponent = text.contains("E+") || text.contains("e+");
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    if !text.contains(SEPARATORS) || !has_digit || has_exponent {
        return error;
    }
    let message = "it has separators, as between columns or groups of digits; give one plain ID a \
                   line (`cut` picks a column)";
    Error::new(Code::InvalidId, message)
}
