//! Shows a user's or a server's text in a message.

pub(crate) const MAX_QUOTED_CHARS: usize = 80;

/// `text` in quotes, cut short and escaped, so that it cannot forge a line of a log.
pub(crate) fn quoted(text: &str) -> String {
    quoted_up_to(text, MAX_QUOTED_CHARS)
}

/// As [`quoted`], with room for a server's whole sentence.
#[cfg(any(feature = "http", all(feature = "__network", not(target_family = "wasm"))))]
pub(crate) fn quoted_reply(text: &str) -> String {
    quoted_up_to(&text.replace('"', "'"), 4 * MAX_QUOTED_CHARS)
}

fn quoted_up_to(text: &str, max_chars: usize) -> String {
    let mut shown = String::from('"');
    let mut chars = text.chars();
    for c in chars.by_ref().take(max_chars) {
        if c.is_control() || matches!(c, '"' | '\\' | '\u{2028}'..='\u{202e}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.push_str(if chars.next().is_some() { "…\"" } else { "\"" });
    shown
}
