//! What a URL asks of a connection's security, in the words of any of MySQL's drivers.

use crate::endpoint::Url;
use crate::error::{Result, bail};
use crate::net::tls::{Check, Mode, Tls};

/// Options that ask for a protection or a credential that we lack, and so must not be ignored.
const UNSUPPORTED: &str = "\
    clientCertificateKeyStoreUrl server-public-key-path serverRSAPublicKeyFile ssl-capath \
    ssl-cipher ssl-crl ssl-crlpath sslidentity sslpassword trustCertificateKeyStoreUrl";

/// Each option that is true or false, with the modes that those two ask for.
const SWITCHES: [(&str, Option<Mode>, Option<Mode>); 7] = [
    // JDBC
    ("useSSL", Some(Mode::Require), Some(Mode::Disable)),
    ("requireSSL", Some(Mode::Require), None),
    ("verifyServerCertificate", Some(Mode::VerifyCa), None),
    // Python's drivers
    ("ssl_disabled", Some(Mode::Disable), None),
    ("ssl_verify_cert", Some(Mode::VerifyCa), None),
    ("ssl_verify_identity", Some(Mode::VerifyFull), None),
    ("ssl_check_hostname", Some(Mode::VerifyFull), None),
];

pub(crate) struct Security {
    /// `None` for `sslmode=disable`.
    pub(crate) tls: Option<Tls>,
    pub(crate) needs_tls: bool,
    /// Whether, without TLS, we may encrypt the password with a key that the server sends.
    pub(crate) may_request_key: bool,
}

/// MySQL's drivers each have their own words.
fn parse_mode(option: &str, value: &str) -> Result<Mode> {
    Ok(match value.to_ascii_lowercase().replace('_', "-").replace(' ', "").as_str() {
        "disable" | "disabled" | "false" | "0" => Mode::Disable,
        "prefer" | "preferred" => Mode::Prefer,
        "require" | "required" | "trust" | "skip-verify" => Mode::Require,
        "verify-ca" => Mode::VerifyCa,
        // The drivers of Go and Node check the certificate when TLS is simply turned on.
        "verify-full" | "verify-identity" | "strict" | "true" | "1" => Mode::VerifyFull,
        r#"{"rejectunauthorized":false}"# => Mode::Require,
        r#"{"rejectunauthorized":true}"# => Mode::VerifyFull,
        _ => bail!(
            InvalidArgument,
            "`{option}` is unknown; write `sslmode` with disable, prefer, require, verify-ca \
             or verify-full"
        ),
    })
}

pub(super) fn parse(url: &mut Url) -> Result<Security> {
    refuse_unsupported(url)?;
    let may_request_key = switch(url, "allowPublicKeyRetrieval")?.unwrap_or(true);
    let mut tls = Tls::from_url(url)?;
    match url.options.take_any("ssl-ca", &["serverSslCert"])? {
        Some(_) if tls.has_root => {
            bail!(InvalidArgument, "the leaser has `ssl-ca` and `sslrootcert`; keep one")
        }
        Some(root) => tls.trust(&root)?,
        None => {}
    }
    // Who names a certificate does not mean to go without TLS.
    let default = if tls.is_configured() { Mode::Require } else { Mode::Prefer };
    let mode = strongest_mode(url)?.unwrap_or(default);
    let check = match mode {
        Mode::VerifyFull => Check::IssuerAndName,
        _ if tls.authority.is_some() => Check::Issuer,
        // Anyone can get a certificate from the system's authorities, so only its name means much.
        _ if tls.has_root || mode == Mode::VerifyCa => Check::IssuerAndName,
        _ => Check::Nothing,
    };
    let tls = (mode != Mode::Disable).then(|| tls.checking(check));
    Ok(Security { tls, needs_tls: mode >= Mode::Require, may_request_key })
}

fn strongest_mode(url: &mut Url) -> Result<Option<Mode>> {
    let mut strongest = None;
    for option in ["sslmode", "ssl", "tls", "sslaccept"] {
        let mode = match url.options.take(option)?.as_deref() {
            // Prisma's, which turns TLS on.
            Some("accept_invalid_certs") => Some(Mode::Require),
            value => value.map(|value| parse_mode(option, value)).transpose()?,
        };
        strongest = strongest.max(mode);
    }
    for (option, if_true, if_false) in SWITCHES {
        let mode = switch(url, option)?.and_then(|is_on| if is_on { if_true } else { if_false });
        strongest = strongest.max(mode);
    }
    Ok(strongest)
}

fn switch(url: &mut Url, option: &'static str) -> Result<Option<bool>> {
    match url.options.take(option)?.map(|value| value.to_ascii_lowercase()).as_deref() {
        None => Ok(None),
        Some("true" | "yes" | "1") => Ok(Some(true)),
        Some("false" | "no" | "0") => Ok(Some(false)),
        Some(_) => bail!(InvalidArgument, "`{option}` is unknown; write true or false"),
    }
}

fn refuse_unsupported(url: &mut Url) -> Result<()> {
    // We speak TLS 1.2 and 1.3, and cannot be held to the second.
    let versions = url.options.take_any("tls-version", &["tlsVersions", "enabledTLSProtocols"])?;
    let excludes_tls12 = versions.is_some_and(|versions| !versions.contains("1.2"));
    match url.options.discard(UNSUPPORTED).or(excludes_tls12.then_some("tls-version")) {
        Some(option) => bail!(
            Unsupported,
            "snowmint cannot do what `{option}` asks for; remove it, and use sslmode=verify-full \
             with the PEM files `sslrootcert`, `sslcert` and `sslkey`"
        ),
        None => Ok(()),
    }
}
