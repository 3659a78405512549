//! One line of what `snowmint doctor` reports.

use crate::error::{Code, Error};

/// The question that a finding answers. Findings are shown in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    /// Which pool do the options mean?
    Pool,
    /// Can a generator use the store?
    Store,
    /// Does the store keep what it is given?
    Durability,
    /// How far is the clock from the store's?
    Clock,
    /// Is the layout the pool's, and how long does it last?
    Layout,
    /// How many workers are free?
    Workers,
    /// Does the store have other pools?
    OtherPools,
}

impl Check {
    /// Its name in the output.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Pool => "pool",
            Self::Store => "store",
            Self::Durability => "durability",
            Self::Clock => "clock",
            Self::Layout => "layout",
            Self::Workers => "workers",
            Self::OtherPools => "other_pools",
        }
    }
}

/// How grave a finding is, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Nothing to do.
    Ok,
    /// Only the operator can tell whether it is right.
    Note,
    /// A risk that some set-ups have reason to take.
    Warning,
    /// IDs can repeat, or a generator would get no lease.
    Unsafe,
}

impl Level {
    /// Its name in the output.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Unsafe => "unsafe",
        }
    }
}

/// A value that a finding's message states, for programs.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// A count, or milliseconds.
    Number(i128),
    /// A name.
    Text(String),
    /// Several names.
    Texts(Vec<String>),
}

/// What one check found. It holds no secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// What was asked.
    pub check: Check,
    /// How grave the answer is.
    pub level: Level,
    /// The answer.
    pub message: String,
    /// What to do. Only the level `ok` has none.
    pub remedy: Option<String>,
    /// The error that a generator would fail with.
    pub code: Option<Code>,
    /// The message's values, by name.
    pub facts: Vec<(&'static str, Fact)>,
}

impl Check {
    pub(crate) fn ok(self, message: impl Into<String>) -> Finding {
        let (message, facts) = (message.into(), Vec::new());
        Finding { check: self, level: Level::Ok, message, remedy: None, code: None, facts }
    }

    pub(crate) fn note(self, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding { level: Level::Note, remedy: Some(remedy.into()), ..self.ok(message) }
    }

    pub(crate) fn warn(self, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding { level: Level::Warning, ..self.note(message, remedy) }
    }

    pub(crate) fn fail(self, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding { level: Level::Unsafe, ..self.note(message, remedy) }
    }

    /// From one of our errors or warnings, which give the cause, a semicolon and the remedy.
    pub(crate) fn of_message(self, level: Level, text: &str) -> Finding {
        let fallback = (text, "do as that says, or look its code up in docs/errors.md");
        let (cause, remedy) = cause_and_remedy(text).unwrap_or(fallback);
        Finding { level, ..self.note(cause, remedy) }
    }

    pub(crate) fn of_error(self, error: &Error) -> Finding {
        let check = if error.code() == Code::StoreUnsafe { Self::Durability } else { self };
        check.of_message(Level::Unsafe, error.message()).with_code(error.code())
    }
}

impl Finding {
    pub(crate) fn with_code(self, code: Code) -> Self {
        Self { code: Some(code), ..self }
    }

    pub(crate) fn with(mut self, name: &'static str, fact: Fact) -> Self {
        self.facts.push((name, fact));
        self
    }
}

/// Splits at the first semicolon that is not part of a quoted name or reply.
fn cause_and_remedy(text: &str) -> Option<(&str, &str)> {
    let (mut is_quoted, mut characters) = (false, text.char_indices());
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => _ = characters.next(),
            ';' if !is_quoted && text[at..].starts_with("; ") => {
                return Some((&text[..at], &text[at + 2..]));
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_semicolon_in_a_name_does_not_begin_the_remedy() {
        let text = r#"namespace "a\"; b" is full; do this; or that"#;
        assert_eq!(cause_and_remedy(text), Some((&text[..26], "do this; or that")));
        assert_eq!(cause_and_remedy(r#"it said "no; do this""#), None);
    }
}
