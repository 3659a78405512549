//! TLS for every store, under libpq's option names. The files are read for each connection, so a
//! certificate can be rotated without a restart.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore};
use rustls::{SignatureScheme, StreamOwned};

use super::fault::{Fault, Outcome};
use super::socket::Stream;
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result, bail, error};

/// How much of the server's certificate is checked. Only PostgreSQL's modes ask for less than all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Check {
    Nothing,
    #[cfg(feature = "postgres")]
    Issuer,
    IssuerAndName,
}

pub(super) struct Tls {
    check: Check,
    /// `None` for the system's roots.
    pub(super) authority: Option<PathBuf>,
    identity: Option<(PathBuf, PathBuf)>,
    /// Whether the URL sets `sslrootcert`.
    pub(super) has_root: bool,
}

impl Tls {
    pub(super) fn from_url(url: &mut Url) -> Result<Self> {
        let (root, cert, key) =
            (url.take("sslrootcert")?, url.take("sslcert")?, url.take("sslkey")?);
        if key.is_some() && cert.is_none() {
            bail!(InvalidArgument, "the leaser sets `sslkey` alone; set `sslcert` too");
        }
        if [&root, &cert, &key].into_iter().flatten().any(|path| path.contains("-----BEGIN")) {
            bail!(InvalidArgument, "a TLS option holds PEM text; put it in a file, and name that");
        }
        // Absolute, because a daemon changes its folder.
        let absolute = |path: &String| {
            std::path::absolute(path)
                .map_err(|_| error!(InvalidArgument, "a TLS option is empty; name a PEM file"))
        };
        let identity =
            |cert| -> Result<_> { Ok((absolute(cert)?, absolute(key.as_ref().unwrap_or(cert))?)) };
        Ok(Self {
            check: Check::IssuerAndName,
            authority: root.as_ref().filter(|root| *root != "system").map(absolute).transpose()?,
            identity: cert.as_ref().map(identity).transpose()?,
            has_root: root.is_some(),
        })
    }

    pub(super) fn is_configured(&self) -> bool {
        self.has_root || self.identity.is_some()
    }

    #[cfg(feature = "postgres")]
    pub(super) fn checking(self, check: Check) -> Self {
        Self { check, ..self }
    }

    /// For a store that has TLS under a scheme of its own, such as `rediss`.
    #[cfg(any(feature = "etcd", feature = "http", feature = "redis", feature = "zookeeper"))]
    pub(super) fn under_scheme(url: &mut Url, secure_scheme: &str) -> Result<Option<Self>> {
        let (tls, is_secure) = (Self::from_url(url)?, url.scheme == secure_scheme);
        if tls.is_configured() && !is_secure {
            bail!(
                InvalidArgument,
                "the leaser has TLS options but no TLS; write {secure_scheme}://"
            );
        }
        if url.hosts.iter().any(Address::is_folder) {
            bail!(InvalidArgument, "only PostgreSQL is reached by a Unix socket; write host:port");
        }
        Ok(is_secure.then_some(tls))
    }

    #[cfg(any(feature = "etcd", feature = "http", feature = "redis", feature = "zookeeper"))]
    pub(super) fn connect(
        tls: Option<&Self>,
        address: &Address,
        deadline: &super::Deadline,
    ) -> Outcome<Box<dyn Stream>> {
        let stream = super::socket::connect(address, deadline)?;
        match tls {
            Some(tls) => tls.wrap(stream, address),
            None => Ok(stream),
        }
    }

    pub(super) fn wrap(&self, stream: Box<dyn Stream>, to: &Address) -> Outcome<Box<dyn Stream>> {
        let name = ServerName::try_from(to.host.clone());
        let name =
            name.map_err(|_| Fault::unavailable("is no name that a certificate can hold"))?;
        let tls = ClientConnection::new(self.config()?.into(), name).map_err(broken)?;
        let mut secured = Secured(StreamOwned::new(tls, stream));
        while secured.0.conn.is_handshaking() {
            let StreamOwned { conn, sock } = &mut secured.0;
            conn.complete_io(sock).map_err(|error| secured.explain(error))?;
        }
        Ok(Box::new(secured))
    }

    fn config(&self) -> Outcome<ClientConfig> {
        #[allow(
            deprecated,
            reason = "ring lacks only post-quantum key exchange, and builds anywhere"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        let own = self.authority.as_deref().map(certificates).transpose()?.unwrap_or_default();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(own.iter().cloned());
        if own.is_empty() && self.check != Check::Nothing {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()
            .map_err(broken)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier {
                check: self.check,
                own,
                roots,
                algorithms,
            }));
        let Some((cert, key)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, &error))?;
        let secret = provider.key_provider.load_private_key(secret);
        let secret = secret.map_err(|_| unreadable(key, &pem::Error::NoItemsFound))?;
        // The server judges the certificate. rustls would refuse the version 1 that openssl makes.
        let identity = SingleCertAndKey::from(CertifiedKey::new(certificates(cert)?, secret));
        Ok(builder.with_client_cert_resolver(Arc::new(identity)))
    }
}

/// A stream whose failures name the server's alert, if it sent one.
struct Secured(StreamOwned<ClientConnection, Box<dyn Stream>>);

impl Secured {
    /// A server that refuses our certificate says so and hangs up, maybe while we still write.
    fn explain(&mut self, error: io::Error) -> io::Error {
        let StreamOwned { conn, sock } = &mut self.0;
        let has_hung_up =
            matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset);
        while has_hung_up && conn.read_tls(sock).is_ok_and(|count| count > 0) {
            if let Err(alert) = conn.process_new_packets() {
                return io::Error::other(alert);
            }
        }
        error
    }
}

impl Read for Secured {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| self.explain(error))
    }
}

impl Write for Secured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(|error| self.explain(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(|error| self.explain(error))
    }
}

fn certificates(path: &Path) -> Outcome<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    all.and_then(|all| if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) })
        .map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, error: &pem::Error) -> Fault {
    // The parser's own message may quote a line of a key.
    let why = match error {
        pem::Error::Io(error) => error.to_string(),
        _ => "it holds nothing usable of that kind".to_owned(),
    };
    let remedy = "name readable PEM files, with a key that has no passphrase";
    Fault::new(
        Code::InvalidArgument,
        format!("needs {path:?}, which cannot be used: {why}"),
        remedy,
    )
}

fn broken(error: rustls::Error) -> Fault {
    io::Error::other(error).into()
}

/// rustls's own checks, chosen by [`Check`].
#[derive(Debug)]
struct Verifier {
    check: Check,
    /// The certificates of `sslrootcert`.
    own: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.check != Check::Nothing {
            let (parsed, algorithms) = (ParsedCertificate::try_from(server)?, self.algorithms.all);
            let issued = verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                chain,
                now,
                algorithms,
            );
            // openssl marks a self-signed certificate as a CA, which rustls refuses in a server, but
            // only after it has checked the dates.
            let is_authority = |error: &_| format!("{error:?}").contains("CaUsedAsEndEntity");
            issued.or_else(|error| match self.own.contains(server) && is_authority(&error) {
                true => Ok(()),
                false => Err(error),
            })?;
            if self.check == Check::IssuerAndName {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, server, signature, &self.algorithms)
            .or_else(|error| self.excuse(error))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, server, signature, &self.algorithms)
            .or_else(|error| self.excuse(error))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Verifier {
    /// A signature proves nothing about a certificate that is not checked, and rustls cannot
    /// parse every one that libpq accepts.
    fn excuse(&self, error: rustls::Error) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.check == Check::Nothing {
            Ok(HandshakeSignatureValid::assertion())
        } else {
            Err(error)
        }
    }
}
