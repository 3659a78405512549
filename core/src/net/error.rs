//! How one server failed one call.

use std::fmt;
use std::io::{self, ErrorKind};

use rustls::AlertDescription as Alert;

use super::socket::has_hung_up;
use crate::error::{BoxError, Code};
use crate::quote::quoted_reply;

pub(crate) type ServerResult<T> = Result<T, ServerError>;

#[derive(Debug)]
pub(crate) struct ServerError {
    pub(crate) code: Code,
    /// Follows the host's name: "refused the connection".
    cause: String,
    pub(crate) remedy: &'static str,
    /// The server is sound, and may have room in a moment.
    pub(crate) is_busy: bool,
    /// Set if the server refused one request, and the connection can take another.
    rejection: Option<Rejection>,
}

/// A server's own account of why it refused a request.
#[derive(Clone, Debug)]
pub(crate) struct Rejection {
    /// PostgreSQL's SQLSTATE, or MySQL's error number. It is empty where the protocol has no codes.
    pub(crate) code: String,
    pub(crate) message: String,
}

impl ServerError {
    pub(crate) fn new(code: Code, cause: impl Into<String>, remedy: &'static str) -> Self {
        Self { code, cause: cause.into(), remedy, is_busy: false, rejection: None }
    }

    /// Marks this as the refusal of one request, which a back end may have a way around.
    pub(crate) fn with_rejection(self, code: &str, message: &str) -> Self {
        let rejection = Rejection { code: code.to_owned(), message: message.to_owned() };
        Self { rejection: Some(rejection), ..self }
    }

    pub(crate) fn rejection(&self) -> Option<&Rejection> {
        self.rejection.as_ref()
    }

    pub(crate) fn is_rejection(&self) -> bool {
        self.rejection.is_some()
    }

    pub(crate) fn is_rejected_with(&self, code: &str) -> bool {
        self.rejection().is_some_and(|rejection| rejection.code == code)
    }

    pub(crate) fn is_rejected_saying(&self, words: &str) -> bool {
        self.rejection().is_some_and(|rejection| rejection.message.contains(words))
    }

    /// The error of a back end's session. Another error's text may quote a reply, so it is dropped.
    pub(crate) fn from_session(error: BoxError) -> Self {
        match error.downcast::<Self>() {
            Ok(ours) => *ours,
            Err(other) => other.downcast::<io::Error>().map_or(Self::garbled(), |io| (*io).into()),
        }
    }

    pub(crate) fn unavailable(cause: impl Into<String>) -> Self {
        Self::new(Code::StoreUnavailable, cause, "check the server, and the address in the leaser")
    }

    pub(crate) fn busy(cause: impl Into<String>) -> Self {
        let remedy = "wait for the server to be ready, or raise its limit of connections";
        Self { is_busy: true, ..Self::new(Code::StoreUnavailable, cause, remedy) }
    }

    pub(crate) fn denied(cause: impl Into<String>) -> Self {
        let remedy = "check the user, the percent-encoded password, and the user's privileges";
        Self::new(Code::StoreDenied, cause, remedy)
    }

    /// Never shows the bytes: they may be anything.
    pub(crate) fn garbled() -> Self {
        let remedy = "check the port, and whether it needs TLS";
        Self::new(Code::StoreUnavailable, "does not speak this store's protocol", remedy)
    }

    fn of_tls(error: &rustls::Error) -> Self {
        let (cause, remedy) = match error {
            rustls::Error::InvalidCertificate(problem) => (
                format!(
                    "has a certificate that snowmint does not accept: {}",
                    quoted_reply(&problem.to_string())
                ),
                "set `sslrootcert` to its CA; it must be of X.509 version 3, with the host among \
                 its subject alternative names",
            ),
            rustls::Error::AlertReceived(
                alert @ (Alert::AccessDenied
                | Alert::BadCertificate
                | Alert::CertificateExpired
                | Alert::CertificateRequired
                | Alert::CertificateRevoked
                | Alert::CertificateUnknown
                | Alert::DecryptError
                | Alert::HandshakeFailure
                | Alert::UnknownCA
                | Alert::UnsupportedCertificate),
            ) => (
                format!("refused the client in the TLS handshake ({alert:?})"),
                "set `sslcert` and `sslkey` to a client certificate that it trusts",
            ),
            other => return Self { cause: format!("failed in TLS: {other}"), ..Self::garbled() },
        };
        Self::new(Code::StoreDenied, cause, remedy)
    }
}

/// A server's own words, as a cause.
pub(crate) fn said(text: &str) -> String {
    format!("said {}", quoted_reply(text))
}

impl From<io::Error> for ServerError {
    fn from(error: io::Error) -> Self {
        if let Some(tls) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
            return Self::of_tls(tls);
        }
        match error.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => {
                Self::unavailable("timed out: it did not answer in time")
            }
            ErrorKind::ConnectionRefused => Self::unavailable("refused the connection"),
            kind if kind == ErrorKind::UnexpectedEof || has_hung_up(kind) => Self {
                cause: "closed the connection".to_owned(),
                remedy: "check the server's log, and whether it needs TLS or a client certificate",
                ..Self::garbled()
            },
            ErrorKind::InvalidData | ErrorKind::InvalidInput => Self::garbled(),
            _ => Self::unavailable(format!("cannot be reached: {error}")),
        }
    }
}

impl std::error::Error for ServerError {}

impl fmt::Display for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}
