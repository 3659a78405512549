//! `scheme://user:password@host:port,host:port/path?key=value`, as libpq reads it. The `url`
//! crate knows no list of hosts.
//!
//! No message quotes any part of it: a password with an unescaped character can end up anywhere.

use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::Address;
use crate::error::{Result, bail, error};
use crate::text::{digits, nearest};

const MAX_HOSTS: usize = 64;

/// A leaser string is trimmed, so a description that ended in a space would name another pool.
const ESCAPED_IN_TAIL: &AsciiSet = &CONTROLS.add(b' ');

pub(crate) struct Url {
    pub(crate) scheme: String,
    pub(crate) user: Option<String>,
    pub(crate) password: Option<String>,
    pub(crate) hosts: Vec<Address>,
    /// Decoded, and without the slashes at its ends.
    #[allow(dead_code, reason = "only the stores read it, and a build may have none")]
    pub(crate) path: String,
    /// What follows the hosts in the store's description.
    pub(crate) shown_tail: String,
    options: Vec<(String, String)>,
    /// The keys that the back end has asked for.
    known: Vec<&'static str>,
}

impl Url {
    /// `rest` follows the scheme's colon.
    pub(crate) fn parse(scheme: &str, rest: &str, default_port: u16) -> Result<Self> {
        let Some(rest) = rest.strip_prefix("//").filter(|rest| !rest.contains(char::is_control))
        else {
            bail!(
                InvalidArgument,
                "the leaser is not a URL on one line; write {scheme}://host:port"
            );
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if tail.contains('@') {
            bail!(
                InvalidArgument,
                "the leaser has an @ after a / or ?; percent-encode the password, and write any \
                 other @ as %40"
            );
        }
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        if path.contains('=') {
            bail!(InvalidArgument, "the leaser has an = in its path; begin the options with a ?");
        }
        let option = |pair: &str| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Ok((key.to_ascii_lowercase(), decode(value)?))
        };
        let given = |text| decode(text).map(|text| Some(text).filter(|text| !text.is_empty()));
        let mut url = Self {
            scheme: scheme.to_owned(),
            user: given(user)?,
            password: given(password)?,
            hosts: Vec::new(),
            path: decode(path.trim_matches('/'))?,
            shown_tail: utf8_percent_encode(path.trim_end_matches('/'), ESCAPED_IN_TAIL).collect(),
            options: query
                .split('&')
                .filter(|pair| !pair.is_empty())
                .map(option)
                .collect::<Result<_>>()?,
            known: Vec::new(),
        };
        url.hosts = addresses(hosts, url.take("host")?, url.take("port")?, default_port)?;
        url.user = url.take("user")?.or(url.user);
        url.password = url.take("password")?.or(url.password);
        Ok(url)
    }

    /// The value of an option that the back end knows.
    pub(crate) fn take(&mut self, key: &'static str) -> Result<Option<String>> {
        self.known.push(key);
        let mut values = self.options.extract_if(.., |(given, _)| given == key);
        match (values.next(), values.next()) {
            (first, None) => Ok(first.map(|(_, value)| value)),
            _ => bail!(InvalidArgument, "the leaser sets `{key}` twice; keep one"),
        }
    }

    /// Refuses what no back end took, and gives the store's description and its hosts.
    pub(crate) fn finish(self) -> Result<(String, Vec<Address>)> {
        if let Some((key, _)) = self.options.first() {
            bail!(
                InvalidArgument,
                "the leaser has an unknown option, and the nearest is `{}`; {}:// takes {}",
                nearest(key, self.known.iter().copied()),
                self.scheme,
                self.known.join(", ")
            );
        }
        if self.hosts.len() > MAX_HOSTS {
            bail!(
                InvalidArgument,
                "the leaser lists {} hosts; list up to {MAX_HOSTS}",
                self.hosts.len()
            );
        }
        let hosts: Vec<_> = self.hosts.iter().map(Address::to_string).collect();
        Ok((format!("{}://{}{}", self.scheme, hosts.join(","), self.shown_tail), self.hosts))
    }
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0'));
    decoded.map(String::from).ok_or_else(|| {
        error!(InvalidArgument, "the leaser has an escape that is not text; write a % as %25")
    })
}

fn port(text: &str) -> Result<u16> {
    digits(text).and_then(|port| port.try_into().ok()).filter(|port| *port > 0).ok_or_else(|| {
        error!(
            InvalidArgument,
            "a port of the leaser is not from 1 to 65535; write host:port, or [::1]:port for IPv6"
        )
    })
}

/// A port that is misread may be another server's, and so another pool's.
fn addresses(
    listed: &str,
    host_option: Option<String>,
    port_option: Option<String>,
    default_port: u16,
) -> Result<Vec<Address>> {
    let has_port = |host: &str| host.rsplit(']').next().is_some_and(|end| end.contains(':'));
    let listed_port =
        listed.split(',').find(|host| has_port(host)).and_then(|host| host.rsplit(':').next());
    let default_port = match (port_option.as_deref(), listed_port) {
        (Some(_), Some(_)) => {
            bail!(InvalidArgument, "the leaser has host:port and `port`; keep one")
        }
        (Some(text), None) => port(text)?,
        // `host` replaces only the host.
        (None, Some(text)) if host_option.is_some() => port(text)?,
        _ => default_port,
    };
    match host_option {
        // A socket's folder may have colons in its name.
        Some(folder) if folder.starts_with('/') => Ok(vec![checked(&folder, default_port)?]),
        option => {
            let hosts = option.map_or_else(|| decode(listed), Ok)?;
            hosts.split(',').map(|host| address(host, default_port)).collect()
        }
    }
}

fn address(text: &str, default_port: u16) -> Result<Address> {
    let text = text.trim();
    let end =
        if text.starts_with('[') { text.find(']').map(|end| end + 1) } else { text.find(':') };
    let (host, suffix) = text.split_at(end.unwrap_or(text.len()));
    let port = match suffix {
        "" => default_port,
        _ => port(suffix.strip_prefix(':').unwrap_or_default())?,
    };
    checked(host, port)
}

fn checked(host: &str, port: u16) -> Result<Address> {
    let ipv6 = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_');
    let is_folder = cfg!(unix) && host.starts_with('/') && !host.contains(char::is_control);
    match ipv6.filter(|ipv6| ipv6.parse::<Ipv6Addr>().is_ok()) {
        Some(ipv6) => Ok(Address { host: ipv6.to_owned(), port }),
        None if is_folder || (!host.is_empty() && host.chars().all(is_name)) => {
            Ok(Address { host: host.to_owned(), port })
        }
        None => bail!(
            InvalidArgument,
            "a host of the leaser is missing or malformed; write scheme://host:port,host:port"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(rest: &str) -> Result<String> {
        Url::parse("x", rest, 7)?.finish().map(|(name, _)| name)
    }

    #[test]
    fn hosts_get_their_ports_and_the_description_has_no_credentials() {
        assert_eq!(describe("//u:p@a,[::1]:8,b.c:9/d/").unwrap(), "x://a:7,[::1]:8,b.c:9/d");
        assert_eq!(describe("///d?host=a,b&port=1&password=p").unwrap(), "x://a:1,b:1/d");
        assert_eq!(describe("//localhost/d?host=/run/a:b").unwrap(), "x:///run/a:b:7/d");
        assert_eq!(describe("//:8/d?host=a").unwrap(), "x://a:8/d");
        assert_eq!(describe("//[::1]/d?host=a").unwrap(), "x://a:7/d");
    }

    #[test]
    fn the_description_does_not_end_in_a_space() {
        assert_eq!(describe("//a/d%41 \u{a0}/").unwrap(), "x://a:7/d%41%20%C2%A0");
    }

    #[test]
    fn credentials_are_percent_decoded() {
        let url = Url::parse("x", "//us%40er:p%2F:@#+%25@a", 7).unwrap();
        assert_eq!((url.user.unwrap(), url.password.unwrap()), ("us@er".into(), "p/:@#+%".into()));
    }

    #[test]
    fn a_malformed_url_is_refused_without_showing_any_of_it() {
        let malformed = [
            "//u:12/secret@a",
            "//u:12?secret@a",
            "//u:secret",
            "//u:secret%ff@a",
            "//u:secret@",
            "//u:secret@::1",
            "//u:secret@[::1",
            "//u:secret@a,",
            "//u:secret@a:0",
            "//u:secret@a:65536",
            "//u:secret@a\r\nb",
            "//u:secret@a%0Ab",
            "//a?password=1&secret",
            "//a?password=secret&password=secret",
            "u:secret@a",
            "//a/db&password=secret",
            "//u:secret@a:1/db?port=2",
        ];
        for rest in malformed {
            let error = describe(rest).unwrap_err();
            assert_eq!(error.code(), crate::Code::InvalidArgument);
            assert!(!error.message().contains("secret"), "{error}");
        }
    }
}
