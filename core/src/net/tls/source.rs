//! Where certificates and keys are read from.

use std::path::PathBuf;

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::error::{Code, Result, bail, error};
use crate::net::error::{ServerError, ServerResult};

#[derive(PartialEq)]
pub(crate) enum Pem {
    File(PathBuf),
    /// `what` names it in a message.
    Text {
        bytes: Vec<u8>,
        what: String,
    },
}

impl Pem {
    /// Absolute, because a daemon changes its folder.
    pub(crate) fn file(path: &str) -> Result<Self> {
        if path.contains("-----BEGIN") {
            bail!(InvalidArgument, "a TLS option holds PEM text; put it in a file, and name that");
        }
        std::path::absolute(path)
            .map(Self::File)
            .map_err(|_| error!(InvalidArgument, "a TLS option is empty; name a PEM file"))
    }

    pub(super) fn key(&self) -> Result<PrivateKeyDer<'static>, pem::Error> {
        match self {
            Self::File(path) => PrivateKeyDer::from_pem_file(path),
            Self::Text { bytes, .. } => PrivateKeyDer::from_pem_slice(bytes),
        }
    }

    pub(super) fn certificates(&self) -> ServerResult<Vec<CertificateDer<'static>>> {
        let all: Result<Vec<_>, _> = match self {
            Self::File(path) => CertificateDer::pem_file_iter(path).and_then(Iterator::collect),
            Self::Text { bytes, .. } => CertificateDer::pem_slice_iter(bytes).collect(),
        };
        all.and_then(|all| if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) })
            .map_err(|error| self.unusable(&error))
    }

    pub(super) fn unusable(&self, error: &pem::Error) -> ServerError {
        let what = match self {
            Self::File(path) => &format!("{path:?}"),
            Self::Text { what, .. } => what,
        };
        // The parser's own message may quote a line of a key.
        let why = match error {
            pem::Error::Io(error) => error.to_string(),
            _ => "it holds nothing usable of that kind".to_owned(),
        };
        let remedy = "name readable PEM files, with a key that has no passphrase";
        let cause = format!("needs {what}, which cannot be used: {why}");
        ServerError::new(Code::InvalidArgument, cause, remedy)
    }
}
