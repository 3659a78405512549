//! A Redis URL.

use crate::endpoint::Url;
use crate::error::{Result, bail};
use crate::net::password::Password;
use crate::net::tls::Tls;
use crate::text::digits;

/// Options of redis-py, ioredis, go-redis and Lettuce that can neither change the pool nor weaken
/// security. A certificate is checked whatever the last two say.
const IGNORED_OPTIONS: &str = "client_name connect_timeout connection_name decode_responses \
    dial_timeout encoding family health_check_interval max_connections max_retries \
    max_retries_per_request min_idle_conns pool_size pool_timeout protocol read_timeout \
    retry_on_timeout socket_connect_timeout socket_keepalive socket_timeout timeout write_timeout \
    ssl_cert_reqs ssl_check_hostname";

pub(super) enum Login {
    Anonymous,
    Password(Option<String>, Password),
    /// `redis://word@host`: a password to `redis-cli`, and a user without one to other clients.
    Word(String),
}

pub(super) struct Config {
    pub(super) tls: Option<Tls>,
    pub(super) login: Login,
    pub(super) database: u64,
    pub(super) allows_unsafe: bool,
}

pub(super) fn parse(url: &mut Url) -> Result<Config> {
    url.options.discard(IGNORED_OPTIONS);
    if flag("ssl", url.options.take_any("ssl", &["tls"])?)? {
        url.scheme = "rediss".to_owned();
    }
    let login = match (url.user.take(), Password::from_url(url)?) {
        (None, None) => Login::Anonymous,
        (Some(word), None) if url.has_lone_word => Login::Word(word),
        (user, password) => {
            Login::Password(user, password.unwrap_or(Password::Text(String::new())))
        }
    };
    Ok(Config {
        login,
        database: database(url)?,
        allows_unsafe: flag("allow_unsafe", url.options.take("allow_unsafe")?)?,
        tls: Tls::under_scheme(url, "rediss")?,
    })
}

fn database(url: &mut Url) -> Result<u64> {
    if let Some(option) = url.options.take("db")?.filter(|option| !option.is_empty()) {
        if !url.path.is_empty() && url.path != option {
            bail!(InvalidArgument, "the leaser's path and `db` name two databases; keep one");
        }
        url.shown_tail = format!("/{option}");
        url.path = option;
    }
    let Some(database) = digits(if url.path.is_empty() { "0" } else { &url.path }) else {
        bail!(
            InvalidArgument,
            "the path or `db` of a Redis leaser is a database's number; write /0"
        );
    };
    Ok(database)
}

fn flag(key: &str, value: Option<String>) -> Result<bool> {
    match value.map(|value| value.to_ascii_lowercase()).as_deref() {
        Some("true") => Ok(true),
        Some("false") | None => Ok(false),
        Some(_) => bail!(InvalidArgument, "`{key}` is neither true nor false; write one of them"),
    }
}
