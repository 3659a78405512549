//! A PostgreSQL URL, and signing in as it says.

mod environment;
mod ignored;
mod security;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use self::environment::variable;
use self::ignored::IGNORED_OPTIONS;
use self::security::Security;
use super::wire::{self, Login, Wire};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result, bail};
use crate::net::error::{ServerError, ServerResult};
use crate::net::password::Password;
use crate::net::socket::{self, Deadline};

pub(super) struct Config {
    security: Security,
    user: String,
    password: Option<Password>,
    settings: Vec<(&'static str, String)>,
    /// The URL's `schema`, which selects the pool.
    pub(super) schema: String,
}

pub(super) fn parse(url: &mut Url) -> Result<Config> {
    let is_jdbc = url.scheme.starts_with("jdbc:");
    if is_jdbc {
        url.scheme = "postgres".to_owned();
    }
    let user =
        url.user.take().or_else(|| ["PGUSER", "USER", "LOGNAME"].into_iter().find_map(variable));
    let Some(user) = user else {
        bail!(InvalidArgument, "the leaser names no user; write postgres://user@host/database");
    };
    let database = url.options.take("dbname")?.unwrap_or_else(|| url.path.clone());
    if database.is_empty() {
        // libpq would take the user's name, which would give each user a pool of their own.
        bail!(InvalidArgument, "the leaser names no database; write postgres://user@host/database");
    }
    let schema = url.options.take("schema")?.unwrap_or_else(|| "public".to_owned());
    let shown = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string().replace("%5F", "_");
    url.shown_tail = match schema.as_str() {
        "public" => format!("/{}", shown(&database)),
        _ => format!("/{}?schema={}", shown(&database), shown(&schema)),
    };

    let name = url.options.take("application_name")?.unwrap_or_else(|| "snowmint".to_owned());
    let mut settings = vec![
        ("database", database),
        ("application_name", name),
        ("client_encoding", "UTF8".into()),
    ];
    settings.extend(url.options.take("options")?.map(|options| ("options", options)));
    url.options.discard(&IGNORED_OPTIONS.join(" "));
    Ok(Config {
        security: security::parse(url, is_jdbc)?,
        user,
        password: Password::from_url(url)?.or_else(|| variable("PGPASSWORD").map(Password::Text)),
        settings,
        schema,
    })
}

impl Config {
    pub(super) fn sign_in(&self, address: &Address, deadline: &Deadline) -> ServerResult<Wire> {
        let Security { tls, needs_tls, needs_binding } = &self.security;
        let password = self.password.as_ref().map(Password::read).transpose()?;
        let (mut stream, mut end_point) = (socket::connect(address, deadline)?, None);
        if let Some(tls) = tls.as_ref().filter(|_| !address.is_folder()) {
            if wire::offers_tls(&mut stream)? {
                let secured = tls.wrap(stream, address)?;
                end_point = needs_binding.then(|| secured.server_end_point()).flatten();
                stream = secured;
            } else if *needs_tls {
                let remedy = "turn on the server's `ssl`, or lower `sslmode` or PGSSLMODE";
                return Err(ServerError::new(Code::StoreDenied, "has no TLS", remedy));
            }
        }
        if *needs_binding && end_point.is_none() {
            return Err(wire::unbound("has no TLS with a certificate signed by RSA or ECDSA"));
        }
        let login = Login { user: &self.user, password: password.as_deref(), end_point };
        Wire::sign_in(stream, login, &self.settings)
    }
}
