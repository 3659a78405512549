//! `scheme://user:password@host:port,host:port/path?key=value`, as libpq reads it. The `url`
//! crate knows no list of hosts.
//!
//! A password with an unescaped character can end up almost anywhere, so no message quotes any part
//! of it but the name of an option that cannot be the remainder of one.

use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::Address;
use super::options::{Options, decode};
use crate::error::{Result, bail, error};
use crate::text::{digits, is_digits};

const MAX_HOSTS: usize = 64;

/// What MySQL's drivers call the path of a Unix socket, which takes the place of the hosts.
const MYSQL_SOCKET_OPTIONS: [&str; 3] = ["socket", "socketPath", "unix_socket"];

/// A leaser string is trimmed, so a description that ended in a space would name another pool.
const ESCAPED_IN_TAIL: &AsciiSet = &CONTROLS.add(b' ');

pub(crate) struct Url {
    pub(crate) scheme: String,
    pub(crate) user: Option<String>,
    pub(crate) password: Option<String>,
    /// Whether `user` comes from `word@host`, with no colon to show that it is no password.
    #[allow(dead_code, reason = "only Redis reads it")]
    pub(crate) has_lone_word: bool,
    pub(crate) hosts: Vec<Address>,
    /// Decoded, and without the slashes at its ends.
    #[allow(dead_code, reason = "only the stores read it, and a build may have none")]
    pub(crate) path: String,
    /// What follows the hosts in the store's description.
    pub(crate) shown_tail: String,
    pub(crate) options: Options,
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
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        // JDBC has these two only as options, and Azure's user names hold an @.
        let is_login = |pair: &str| pair.starts_with("user=") || pair.starts_with("password=");
        if path.contains('@') || query.split('&').any(|pair| pair.contains('@') && !is_login(pair))
        {
            bail!(
                InvalidArgument,
                "the leaser has an @ after a / or ?; percent-encode the password, and write any \
                 other @ as %40"
            );
        }
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        if path.contains('=') {
            bail!(InvalidArgument, "the leaser has an = in its path; begin the options with a ?");
        }
        let given = |text| decode(text).map(|text| Some(text).filter(|text| !text.is_empty()));
        let mut options = Options::parse(query)?;
        let host_aliases: &[_] =
            if scheme.ends_with("mysql") { &MYSQL_SOCKET_OPTIONS } else { &[] };
        let host = options.take_any("host", host_aliases)?;
        let hosts = addresses(hosts, host, options.take("port")?, default_port)?;
        let user_option = options.take_any("user", &["username"])?;
        Ok(Self {
            scheme: scheme.to_owned(),
            has_lone_word: user_option.is_none() && !credentials.contains(':'),
            user: user_option.or(given(user)?),
            password: options.take("password")?.or(given(password)?),
            hosts,
            path: decode(path.trim_matches('/'))?,
            shown_tail: utf8_percent_encode(path.trim_end_matches('/'), ESCAPED_IN_TAIL).collect(),
            options,
        })
    }

    /// Refuses what no back end took, and gives the store's description and its hosts.
    pub(crate) fn finish(self) -> Result<(String, Vec<Address>)> {
        self.options.finish(&self.scheme)?;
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
    let is_folder = |host: &str| host.get(..3).is_some_and(|it| it.eq_ignore_ascii_case("%2F"));
    let listed_port = listed.split(',').find_map(|host| match is_folder(host) {
        true => folder_and_port(host).1,
        false => Some(host.rsplit(']').next()?.rsplit_once(':')?.1),
    });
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

/// Cloud SQL's folders have colons in their names, so only a number after the last is a port.
fn folder_and_port(text: &str) -> (&str, Option<&str>) {
    let split = text.rsplit_once(':').filter(|(_, port)| is_digits(port));
    split.map_or((text, None), |(folder, port)| (folder, Some(port)))
}

fn address(text: &str, default_port: u16) -> Result<Address> {
    let text = text.trim();
    if text.starts_with('/') {
        let (folder, given) = folder_and_port(text);
        return checked(folder, given.map_or(Ok(default_port), port)?);
    }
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
        #[cfg(unix)]
        assert_eq!(describe("//localhost/d?host=/run/a:b").unwrap(), "x:///run/a:b:7/d");
        assert_eq!(describe("//:8/d?host=a").unwrap(), "x://a:8/d");
        assert_eq!(describe("//[::1]/d?host=a").unwrap(), "x://a:7/d");
    }

    #[test]
    #[cfg(unix)]
    fn only_a_number_ends_the_name_of_a_folder() {
        assert_eq!(describe("//%2Fs%2Fa:b:c/d").unwrap(), "x:///s/a:b:c:7/d");
        assert_eq!(describe("//%2Fs%2Fa:b:c:8/d").unwrap(), "x:///s/a:b:c:8/d");
        assert_eq!(describe("//%2fs%2fa:b:c/d?port=8").unwrap(), "x:///s/a:b:c:8/d");
        assert_eq!(describe("//%2Fs%3A8/d").unwrap(), "x:///s:8/d");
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
            "//a?password=1&secret=2",
            "//a?PassWord=1&port=2&secret=3",
            "//a?secret",
            "//u:12?secret=1@a",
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
