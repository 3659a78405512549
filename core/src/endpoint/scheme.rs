//! The scheme of a leaser string.

use crate::error::Result;
use crate::text::check_length;

/// The scheme in lower case and by its usual name, and what follows its colon.
pub(crate) fn split_scheme(text: &str) -> Result<(String, Option<&str>)> {
    check_length("the leaser", text)?;
    let text = text.trim();
    let (scheme, rest) = text.split_once(':').unzip();
    let scheme = scheme.unwrap_or(text).to_ascii_lowercase();
    let usual = match (scheme.as_str(), rest.and_then(|rest| rest.split_once(':'))) {
        ("jdbc", Some((driver, rest))) if driver.eq_ignore_ascii_case("postgresql") => {
            return Ok(("jdbc:postgresql".to_owned(), Some(rest)));
        }
        ("jdbc", Some((driver, rest))) if is_mysql(&driver.to_ascii_lowercase()) => {
            return Ok(("jdbc:mysql".to_owned(), Some(rest)));
        }
        (name, _) if is_mysql(name) => "mysql",
        ("pgsql" | "postgis", _) => "postgres",
        // SQLAlchemy names its driver after a plus.
        (name, _) if name.starts_with("postgresql+") || name.starts_with("postgres+") => "postgres",
        ("valkey", _) => "redis",
        ("valkeys", _) => "rediss",
        (name, _) => name,
    };
    Ok((usual.to_owned(), rest))
}

/// The last two are Rails's drivers.
fn is_mysql(scheme: &str) -> bool {
    matches!(scheme.split('+').next(), Some("mysql" | "mariadb" | "mysql2" | "trilogy"))
}
