//! TLS for every store, under libpq's option names. The files are read for each connection, so a
//! certificate can be rotated without a restart.

#[cfg(feature = "postgres")]
mod binding;
mod source;
mod verifier;

use std::io::{self, Read, Write};
use std::sync::Arc;

use rustls::client::danger::ServerCertVerifier;
use rustls::client::{WantsClientCert, WebPkiServerVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, ConfigBuilder, RootCertStore, StreamOwned};

pub(crate) use self::source::Pem;
use self::verifier::{AnyIssuer, OwnRoots};
use super::error::{ServerError, ServerResult};
use super::socket::{Stream, has_hung_up};
use crate::endpoint::{Address, Options, Url};
use crate::error::{Result, bail};

/// How much of the server's certificate is checked. An SQL URL or a kubeconfig can ask for less.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
pub(crate) enum Check {
    Nothing,
    /// Only that the server has the certificate's key, on which channel binding rests.
    Key,
    Issuer,
    IssuerAndName,
}

/// What an SQL URL asks of TLS, from the weakest to the strongest. Each back end has its own
/// spellings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub(crate) struct Tls {
    check: Check,
    /// `None` for the system's roots.
    pub(crate) authority: Option<Pem>,
    identity: Option<(Pem, Pem)>,
    /// Whether any roots were named, if only the system's.
    pub(crate) has_root: bool,
}

impl Tls {
    /// `identity` is a client's certificate and its key.
    pub(crate) fn new(authority: Option<Pem>, identity: Option<(Pem, Pem)>) -> Self {
        Self { check: Check::IssuerAndName, has_root: authority.is_some(), authority, identity }
    }

    pub(crate) fn from_url(url: &mut Url) -> Result<Self> {
        Self::from_options(&mut url.options)
    }

    pub(crate) fn from_options(options: &mut Options) -> Result<Self> {
        // The other names are redis-py's.
        let root = options.take_any("sslrootcert", &["ssl_ca_certs"])?;
        let cert = options.take_any("sslcert", &["ssl_certfile"])?;
        let key = options.take_any("sslkey", &["ssl_keyfile"])?;
        if key.is_some() && cert.is_none() {
            bail!(InvalidArgument, "the leaser sets `sslkey` alone; set `sslcert` too");
        }
        let identity = |cert: &String| -> Result<_> {
            Ok((Pem::file(cert)?, Pem::file(key.as_ref().unwrap_or(cert))?))
        };
        let mut tls = Self::new(None, cert.as_ref().map(identity).transpose()?);
        root.map_or(Ok(()), |root| tls.trust(&root))?;
        Ok(tls)
    }

    /// `root` is a file, or `system`.
    pub(crate) fn trust(&mut self, root: &str) -> Result<()> {
        self.authority = (root != "system").then(|| Pem::file(root)).transpose()?;
        self.has_root = true;
        Ok(())
    }

    pub(crate) fn is_configured(&self) -> bool {
        self.has_root || self.identity.is_some()
    }

    pub(crate) fn checking(self, check: Check) -> Self {
        Self { check, ..self }
    }

    /// For a store that has TLS under a scheme of its own, such as `rediss`.
    #[cfg(any(feature = "etcd", feature = "http", feature = "redis", feature = "zookeeper"))]
    pub(crate) fn under_scheme(url: &mut Url, secure_scheme: &str) -> Result<Option<Self>> {
        let (tls, is_secure) = (Self::from_url(url)?, url.scheme == secure_scheme);
        if tls.is_configured() && !is_secure {
            bail!(
                InvalidArgument,
                "the leaser has TLS options but no TLS; write {secure_scheme}://"
            );
        }
        if url.hosts.iter().any(Address::is_folder) {
            bail!(InvalidArgument, "this store is not reached by a Unix socket; write host:port");
        }
        Ok(is_secure.then_some(tls))
    }

    #[cfg(any(feature = "etcd", feature = "http", feature = "redis", feature = "zookeeper"))]
    pub(crate) fn connect(
        tls: Option<&Self>,
        address: &Address,
        deadline: &super::socket::Deadline,
    ) -> ServerResult<Box<dyn Stream>> {
        let stream = super::socket::connect(address, deadline)?;
        match tls {
            Some(tls) => Ok(tls.wrap(stream, address)?),
            None => Ok(stream),
        }
    }

    pub(crate) fn wrap(&self, stream: Box<dyn Stream>, to: &Address) -> ServerResult<Box<Secured>> {
        let name = ServerName::try_from(to.host.clone());
        let name = name
            .map_err(|_| ServerError::unavailable("is not a name that a certificate can hold"))?;
        let tls = ClientConnection::new(self.config()?.into(), name).map_err(broken)?;
        let mut secured = Secured(StreamOwned::new(tls, stream));
        while secured.0.conn.is_handshaking() {
            let StreamOwned { conn, sock } = &mut secured.0;
            conn.complete_io(sock).map_err(|error| secured.explain(error))?;
        }
        Ok(Box::new(secured))
    }

    fn config(&self) -> ServerResult<ClientConfig> {
        #[allow(
            deprecated,
            reason = "ring lacks only post-quantum key exchange, and builds anywhere"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        let builder = self.verifying(&provider)?;
        let Some((cert, key)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let secret = key.key().map_err(|cause| {
            let mut error = key.unusable(&cause);
            if key == cert && matches!(cause, pem::Error::NoItemsFound) {
                error.remedy = "set `sslkey` to the client's key; if the file is the server's CA, \
                                as in Prisma's URLs, write `sslrootcert` for `sslcert`";
            }
            error
        })?;
        let secret = provider.key_provider.load_private_key(secret);
        let secret = secret.map_err(|_| key.unusable(&pem::Error::NoItemsFound))?;
        // The server judges the certificate. rustls would refuse the version 1 that openssl makes.
        let identity = SingleCertAndKey::from(CertifiedKey::new(cert.certificates()?, secret));
        Ok(builder.with_client_cert_resolver(Arc::new(identity)))
    }

    fn verifying(
        &self,
        provider: &Arc<CryptoProvider>,
    ) -> ServerResult<ConfigBuilder<ClientConfig, WantsClientCert>> {
        let builder = ClientConfig::builder_with_provider(Arc::clone(provider))
            .with_safe_default_protocol_versions()
            .map_err(broken)?;
        let mut store = RootCertStore::empty();
        let verifier: Arc<dyn ServerCertVerifier> = match (self.check, &self.authority) {
            (Check::Nothing | Check::Key, _) => Arc::new(AnyIssuer {
                algorithms: provider.signature_verification_algorithms,
                checks_key: self.check == Check::Key,
            }),
            (_, None) => {
                store.add_parsable_certificates(system_roots()?);
                return Ok(builder.with_root_certificates(store));
            }
            (check, Some(authority)) => {
                let roots = authority.certificates()?;
                store.add_parsable_certificates(roots.iter().cloned());
                let standard =
                    WebPkiServerVerifier::builder_with_provider(store.into(), Arc::clone(provider))
                        .build()
                        .map_err(|_| authority.unusable(&pem::Error::NoItemsFound))?;
                Arc::new(OwnRoots { standard, roots, checks_name: check == Check::IssuerAndName })
            }
        };
        Ok(builder.dangerous().with_custom_certificate_verifier(verifier))
    }
}

/// A stream whose failures name the server's alert, if it sent one.
pub(crate) struct Secured(StreamOwned<ClientConnection, Box<dyn Stream>>);

impl Secured {
    /// What binds a sign-in to this connection, if the server's certificate allows that.
    #[cfg(feature = "postgres")]
    pub(crate) fn server_end_point(&self) -> Option<Vec<u8>> {
        binding::server_end_point(self.0.conn.peer_certificates()?.first()?)
    }

    /// A server that refuses our certificate says so and hangs up, maybe while we still write.
    fn explain(&mut self, error: io::Error) -> io::Error {
        let StreamOwned { conn, sock } = &mut self.0;
        while has_hung_up(error.kind()) && conn.read_tls(sock).is_ok_and(|count| count > 0) {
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

#[cfg(not(target_os = "macos"))]
fn system_roots() -> ServerResult<Vec<CertificateDer<'static>>> {
    Ok(rustls_native_certs::load_native_certs().certs)
}

/// The bundle that Apple ships for its own curl. Asking the keychain would crash a forked child,
/// and a library cannot tell that it was loaded into one.
#[cfg(target_os = "macos")]
fn system_roots() -> ServerResult<Vec<CertificateDer<'static>>> {
    let named = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
    Pem::File(named.unwrap_or_else(|| "/etc/ssl/cert.pem".into()).into()).certificates()
}

fn broken(error: rustls::Error) -> ServerError {
    io::Error::other(error).into()
}
