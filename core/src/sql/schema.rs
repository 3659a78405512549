//! A schema's name in SQL. It is escaped down to letters, digits and characters outside ASCII, so
//! it can end no quote, dollar quote or comment, and looks like no placeholder of any tool.

use std::fmt;

use crate::backends::postgres::{MAX_NAME_BYTES, identifier};
use crate::error::{Result, bail};
use crate::quote::quoted;

#[derive(Clone)]
pub(super) struct Schema(String);

impl Schema {
    pub(super) fn new(name: &str) -> Result<Self> {
        let fits = (1..=MAX_NAME_BYTES).contains(&name.len());
        if !fits || name.contains('\0') || name.starts_with("pg_") {
            bail!(
                InvalidArgument,
                "PostgreSQL cannot have the schema {}; give it 1 to {MAX_NAME_BYTES} bytes, and do \
                 not begin it with `pg_`",
                quoted(name)
            );
        }
        Ok(Self(name.to_owned()))
    }

    pub(super) fn identifier(&self) -> String {
        match escaped(&self.0, "", "\\") {
            same if same == self.0 => format!("\"{same}\""),
            escaped => format!("U&\"{escaped}\""),
        }
    }

    pub(super) fn literal(&self) -> String {
        literal(&self.0)
    }

    /// The full name of one of its objects, as a literal for `regclass` or `regprocedure`.
    pub(super) fn literal_of(&self, object: &str) -> String {
        literal(&format!("{}.{object}", identifier(&self.0)))
    }
}

/// For a message.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoted(&self.0))
    }
}

/// It means the same whatever `standard_conforming_strings` is.
fn literal(text: &str) -> String {
    match escaped(text, "\".(), ", "\\u") {
        same if same == text => format!("'{same}'"),
        escaped => format!("E'{escaped}'"),
    }
}

fn escaped(text: &str, harmless: &str, prefix: &str) -> String {
    let escape = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '\u{80}'.. => c.to_string(),
        _ if harmless.contains(c) => c.to_string(),
        _ => format!("{prefix}{:04x}", u32::from(c)),
    };
    text.chars().map(escape).collect()
}
