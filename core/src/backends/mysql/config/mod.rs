//! A MySQL URL.

mod ignored;
mod security;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use self::ignored::IGNORED_OPTIONS;
use self::security::Security;
use crate::endpoint::Url;
use crate::error::{Result, bail};
use crate::net::password::Password;

/// MySQL's own limit.
const MAX_DATABASE_CHARS: usize = 64;

pub(super) struct Config {
    pub(super) security: Security,
    pub(super) user: String,
    pub(super) password: Option<Password>,
    /// It selects the pool.
    pub(super) database: String,
}

pub(super) fn parse(url: &mut Url) -> Result<Config> {
    url.scheme = "mysql".to_owned();
    let Some(user) = url.user.take() else {
        bail!(InvalidArgument, "the leaser names no user; write mysql://user@host/database");
    };
    let database = url.path.clone();
    if !(1..=MAX_DATABASE_CHARS).contains(&database.chars().count()) {
        bail!(
            InvalidArgument,
            "the leaser names no database of 1 to {MAX_DATABASE_CHARS} characters; write \
             mysql://user@host/database"
        );
    }
    let shown = utf8_percent_encode(&database, NON_ALPHANUMERIC).to_string().replace("%5F", "_");
    url.shown_tail = format!("/{shown}");
    url.options.discard(&IGNORED_OPTIONS.join(" "));
    Ok(Config {
        security: security::parse(url)?,
        user,
        password: Password::from_url(url)?,
        database,
    })
}
