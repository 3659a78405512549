//! A PostgreSQL URL, and signing in as it says.

use std::env;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::wire::{self, Wire};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result, bail};
use crate::store::network::fault::{Fault, Outcome};
use crate::store::network::socket::{self, Deadline};
use crate::store::network::tls::{Check, Tls};

/// An application's own URL may have these. We have our deadlines, and always need the primary.
const IGNORED_OPTIONS: [&str; 7] = [
    "connect_timeout",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "target_session_attrs",
    "tcp_user_timeout",
];

pub(super) struct Config {
    /// `None` for `sslmode=disable`.
    tls: Option<Tls>,
    needs_tls: bool,
    user: String,
    password: Option<String>,
    settings: Vec<(&'static str, String)>,
    /// The URL's `schema`, which selects the pool.
    pub(super) schema: String,
}

pub(super) fn parse(url: &mut Url) -> Result<Config> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let user =
        url.user.take().or_else(|| ["PGUSER", "USER", "LOGNAME"].into_iter().find_map(variable));
    let Some(user) = user else {
        bail!(InvalidArgument, "the leaser names no user; write postgres://user@host/database");
    };
    let database = url.take("dbname")?.unwrap_or_else(|| url.path.clone());
    if database.is_empty() {
        // libpq would take the user's name, which would give each user a pool of their own.
        bail!(InvalidArgument, "the leaser names no database; write postgres://user@host/database");
    }
    let schema = url.take("schema")?.unwrap_or_else(|| "public".to_owned());
    let shown = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string().replace("%5F", "_");
    url.shown_tail = match schema.as_str() {
        "public" => format!("/{}", shown(&database)),
        _ => format!("/{}?schema={}", shown(&database), shown(&schema)),
    };

    let name = url.take("application_name")?.unwrap_or_else(|| "snowmint".to_owned());
    let mut settings = vec![
        ("database", database),
        ("application_name", name),
        ("client_encoding", "UTF8".into()),
    ];
    settings.extend(url.take("options")?.map(|options| ("options", options)));
    IGNORED_OPTIONS.into_iter().try_for_each(|option| url.take(option).map(drop))?;
    for option in ["channel_binding", "gssencmode"] {
        if url.take(option)?.is_some_and(|demand| demand == "require") {
            bail!(
                Unsupported,
                "`{option}` cannot be required; drop it, and use sslmode=verify-full"
            );
        }
    }
    let (tls, needs_tls) = tls_of(url)?;
    Ok(Config {
        tls,
        needs_tls,
        user,
        password: url.password.take().or_else(|| variable("PGPASSWORD")),
        settings,
        schema,
    })
}

/// libpq's `sslmode`, and whether the server must have TLS.
fn tls_of(url: &mut Url) -> Result<(Option<Tls>, bool)> {
    let tls = Tls::from_url(url)?;
    // Anyone can get a certificate from the system's authorities, so only its name means much.
    let issuer = if tls.authority.is_some() { Check::Issuer } else { Check::IssuerAndName };
    let if_rooted = if tls.has_root { issuer } else { Check::Nothing };
    let mode = url.take("sslmode")?.map(|mode| mode.to_ascii_lowercase());
    let (check, needs_tls) = match mode.as_deref() {
        Some("disable") => return Ok((None, false)),
        // Who names a certificate does not mean to go without TLS.
        None => (if_rooted, tls.is_configured()),
        Some("allow" | "prefer") => (if_rooted, false),
        Some("require") => (if_rooted, true),
        Some("verify-ca") => (issuer, true),
        Some("verify-full") => (Check::IssuerAndName, true),
        Some(_) => bail!(
            InvalidArgument,
            "`sslmode` is unknown; use disable, allow, prefer, require, verify-ca or verify-full"
        ),
    };
    Ok((Some(tls.checking(check)), needs_tls))
}

impl Config {
    pub(super) fn sign_in(&self, address: &Address, deadline: &Deadline) -> Outcome<Wire> {
        let mut stream = socket::connect(address, deadline)?;
        if let Some(tls) = self.tls.as_ref().filter(|_| !address.is_folder()) {
            if wire::offers_tls(&mut stream)? {
                stream = tls.wrap(stream, address)?;
            } else if self.needs_tls {
                let remedy = "turn on the server's `ssl`, or lower `sslmode`";
                return Err(Fault::new(Code::StoreDenied, "has no TLS", remedy));
            }
        }
        Wire::sign_in(stream, &self.user, self.password.as_deref(), &self.settings)
    }
}
