//! What a URL and libpq's variables ask of a connection's security.
//!
//! A variable counts only where the URL is silent, and only ever adds a check.

use std::path::Path;

use super::environment::variable;
use crate::endpoint::Url;
use crate::error::{Result, bail};
use crate::net::tls::{Check, Mode, Tls};

/// Options that ask for a protection or a credential that we lack, and so must not be ignored.
const UNSUPPORTED: &str = "require_auth requirepeer sslcrl sslcrldir sslidentity sslpassword";

pub(super) struct Security {
    /// `None` for `sslmode=disable`.
    pub(super) tls: Option<Tls>,
    pub(super) needs_tls: bool,
    /// Whether the sign-in must be bound to the server's certificate.
    pub(super) needs_binding: bool,
}

/// libpq's words for `sslmode`.
fn parse_mode(setting: &str, value: &str) -> Result<Mode> {
    Ok(match value.to_ascii_lowercase().as_str() {
        "disable" => Mode::Disable,
        "allow" | "prefer" => Mode::Prefer,
        // The second is node-postgres's.
        "require" | "no-verify" => Mode::Require,
        "verify-ca" => Mode::VerifyCa,
        "verify-full" => Mode::VerifyFull,
        _ => bail!(
            InvalidArgument,
            "`{setting}` is unknown; use disable, allow, prefer, require, verify-ca or \
             verify-full"
        ),
    })
}

pub(super) fn parse(url: &mut Url, is_jdbc: bool) -> Result<Security> {
    refuse_unsupported(url)?;
    let needs_binding = needs_binding(url)?;
    let mut tls = Tls::from_url(url)?;
    let root = variable("PGSSLROOTCERT").filter(|_| !tls.has_root);
    let mode = match mode_of(url, is_jdbc)? {
        Some(mode) => mode,
        None => {
            let asked = variable("PGSSLMODE").map(|mode| parse_mode("PGSSLMODE", &mode));
            // Who names a certificate does not mean to go without TLS.
            let needs_tls = tls.is_configured() || root.as_deref() == Some("system");
            let least = if needs_tls { Mode::Require } else { Mode::Prefer };
            asked.transpose()?.filter(|asked| *asked > least).unwrap_or(least)
        }
    };
    if mode == Mode::Disable {
        if needs_binding {
            bail!(InvalidArgument, "`channel_binding=require` needs TLS; write sslmode=require");
        }
        return Ok(Security { tls: None, needs_tls: false, needs_binding });
    }
    // libpq misses this file only in a mode that needs it.
    let counts =
        |root: &String| mode > Mode::Require || root == "system" || Path::new(root).exists();
    if let Some(root) = root.filter(counts) {
        tls.trust(&root)?;
    }
    let check = match mode {
        Mode::VerifyFull => Check::IssuerAndName,
        _ if tls.authority.is_some() => Check::Issuer,
        // Anyone can get a certificate from the system's authorities, so only its name means much.
        _ if tls.has_root || mode == Mode::VerifyCa => Check::IssuerAndName,
        _ if needs_binding => Check::Key,
        _ => Check::Nothing,
    };
    Ok(Security { tls: Some(tls.checking(check)), needs_tls: mode >= Mode::Require, needs_binding })
}

/// The strongest mode that any of the drivers' options asks for.
fn mode_of(url: &mut Url, is_jdbc: bool) -> Result<Option<Mode>> {
    let mode = url.options.take("sslmode")?.map(|mode| parse_mode("sslmode", &mode)).transpose()?;
    // JDBC checks the certificate unless told otherwise, and libpq does not.
    let is_checked = match url.options.take("sslfactory")?.as_deref() {
        None
        | Some("org.postgresql.ssl.DefaultJavaSSLFactory" | "org.postgresql.ssl.LibPQFactory") => {
            is_jdbc && mode.is_none()
        }
        Some("org.postgresql.ssl.NonValidatingFactory") => false,
        Some(_) => bail!(Unsupported, "`sslfactory` names a Java class; use `sslrootcert` instead"),
    };
    let ssl = match url.options.take("ssl")?.map(|ssl| ssl.to_ascii_lowercase()).as_deref() {
        None | Some("false" | "0") => None,
        Some("true" | "1" | "") if is_checked => Some(Mode::VerifyFull),
        Some("true" | "1" | "") => Some(Mode::Require),
        // asyncpg's name for `sslmode`.
        Some(mode) => Some(parse_mode("ssl", mode)?),
    };
    let prisma = match url.options.take("sslaccept")?.as_deref() {
        None | Some("accept_invalid_certs") => None,
        Some("strict") => Some(Mode::VerifyFull),
        Some(_) => bail!(InvalidArgument, "`sslaccept` is unknown; write sslaccept=strict"),
    };
    Ok([mode, ssl, prisma].into_iter().flatten().max())
}

/// `prefer` binds nothing: whoever could intercept the connection could also decline to bind, and
/// an honest proxy that ends TLS would fail the sign-in.
fn needs_binding(url: &mut Url) -> Result<bool> {
    let demand = url.options.take("channel_binding")?.or_else(|| variable("PGCHANNELBINDING"));
    match demand.unwrap_or_default().to_ascii_lowercase().as_str() {
        "require" => Ok(true),
        "" | "disable" | "prefer" => Ok(false),
        _ => {
            log::warn!("`channel_binding` is unknown, and has no effect; write require or disable");
            Ok(false)
        }
    }
}

fn refuse_unsupported(url: &mut Url) -> Result<()> {
    let needs_gss = url.options.take("gssencmode")?.is_some_and(|mode| mode == "require");
    let least_version = url.options.take("ssl_min_protocol_version")?;
    let needs_tls13 = least_version.is_some_and(|version| version.eq_ignore_ascii_case("TLSv1.3"));
    let unsupported = url
        .options
        .discard(UNSUPPORTED)
        .or(needs_gss.then_some("gssencmode=require"))
        .or(needs_tls13.then_some("ssl_min_protocol_version=TLSv1.3"));
    match unsupported {
        Some(option) => bail!(
            Unsupported,
            "snowmint cannot do what `{option}` asks for; remove it, and use sslmode=verify-full \
             with a password, or with `sslcert` and `sslkey`"
        ),
        None => Ok(()),
    }
}
