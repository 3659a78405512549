//! Where a cluster's API server is, and how to sign in to it.

use std::fmt;
use std::path::PathBuf;

use crate::endpoint::{Address, Url};
use crate::error::{Code, Result, error};
use crate::net::error::{ServerError, ServerResult};
use crate::net::password;
use crate::net::socket::{self, Deadline, Stream};
use crate::net::tls::Tls;

pub(super) struct Cluster {
    pub(super) server: Server,
    pub(super) tls: Tls,
    /// What the server's certificate must name, if not its host.
    pub(super) tls_name: Option<String>,
    pub(super) token: Option<Token>,
    /// For a failed handshake, where the URL's options are not the place to look.
    pub(super) tls_remedy: Option<&'static str>,
}

pub(super) enum Token {
    Text(String),
    File(PathBuf),
}

impl Cluster {
    pub(super) fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Stream>> {
        let stream = socket::connect(address, deadline)?;
        if !self.server.has_tls {
            return Ok(stream);
        }
        let host = self.tls_name.as_ref().unwrap_or(&address.host).clone();
        let secured = self.tls.wrap(stream, &Address { host, port: address.port });
        Ok(secured.map_err(|mut error| {
            if error.code == Code::StoreDenied {
                error.remedy = self.tls_remedy.unwrap_or(error.remedy);
            }
            error
        })?)
    }

    /// The header's value as it is now, since the kubelet replaces a pod's token before it expires.
    /// As with kubectl, no token is sent without TLS.
    pub(super) fn authorization(&self) -> ServerResult<Option<String>> {
        let unusable = |why: &dyn fmt::Display| {
            let cause = format!("needs the token, which cannot be used: {why}");
            let remedy = "give only the token itself, or a readable file that holds it";
            ServerError::new(Code::InvalidArgument, cause, remedy)
        };
        let token = match self.token.as_ref().filter(|_| self.server.has_tls) {
            None => return Ok(None),
            Some(Token::Text(text)) => text.clone(),
            // The path is not shown, since someone may have put the token in its place.
            Some(Token::File(path)) => password::read_file(path).map_err(|it| unusable(&it))?,
        };
        match token.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
            true => Ok(Some(format!("Bearer {}", token.trim()))),
            false => Err(unusable(&"it has a character that no token has")),
        }
    }
}

/// The URL of an API server, or of several of one cluster.
pub(super) struct Server {
    pub(super) has_tls: bool,
    pub(super) hosts: Vec<Address>,
    /// Empty, or the prefix under which a gateway such as Rancher serves the cluster.
    pub(super) path: String,
}

impl Server {
    /// `what` says where `text` is from.
    pub(super) fn parse(text: &str, what: &str) -> Result<Self> {
        Self::from_url(text).ok_or_else(|| {
            error!(InvalidArgument, "{what} is not an API server's URL; write https://host:port")
        })
    }

    fn from_url(text: &str) -> Option<Self> {
        // Nothing that needs escaping, in a request or in the store's description.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~:/,[]".contains(c);
        let (scheme, rest) = text.split_once(':').filter(|_| text.chars().all(is_plain))?;
        let (has_tls, port) = match scheme {
            "https" => (true, 443),
            "http" => (false, 80),
            _ => return None,
        };
        let url = Url::parse(scheme, rest, port).ok()?;
        let path = url.shown_tail.clone();
        Some(Self { has_tls, hosts: url.finish().ok()?.1, path })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.hosts.iter().map(Address::to_string).collect();
        let scheme = if self.has_tls { "https" } else { "http" };
        write!(f, "{scheme}://{}{}", hosts.join(","), self.path)
    }
}
