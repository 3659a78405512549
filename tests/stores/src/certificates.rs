//! A private certificate authority, and a second one that no server trusts.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

use crate::process::run;
use crate::{Identity, Program, USER};

/// The PEM files of `authority`, `server`, `client`, `nameless`, `other-authority` and `stranger`.
#[derive(Clone)]
pub struct Certificates(PathBuf);

impl Certificates {
    pub(crate) fn make(folder: &Path, identity: Identity) -> Result<Self> {
        let made = Self(folder.to_owned());
        // An empty one, because the system's would mark every certificate as an authority.
        fs::write(folder.join("openssl.cnf"), "[req]\ndistinguished_name = none\n[none]\n")?;
        for name in ["authority", "other-authority"] {
            made.issue(name, &format!("/CN={name}"), None, &["basicConstraints=critical,CA:TRUE"])?;
        }
        // etcd's JSON gateway shows this one as a client's. Its name must lend nobody root's rights.
        let server = [
            "subjectAltName=IP:127.0.0.1,IP:::1,DNS:localhost",
            "extendedKeyUsage=serverAuth,clientAuth",
        ];
        if identity == Identity::Issued {
            made.issue("server", "/CN=root", Some("authority"), &server)?;
        } else {
            // As `openssl req -x509` marks it by default.
            let marked = [&server[..], &["basicConstraints=critical,CA:TRUE"]].concat();
            made.issue("server", "/CN=root", None, &marked)?;
        }
        if identity == Identity::SelfSignedAndExpired {
            made.expire("server")?;
        }
        let (user, client) = (&format!("/CN={USER}"), &["extendedKeyUsage=clientAuth"]);
        made.issue("client", user, Some("authority"), client)?;
        made.issue("nameless", "/O=tests", Some("authority"), client)?;
        made.issue("stranger", user, Some("other-authority"), client)?;
        Ok(made)
    }

    pub fn certificate(&self, name: &str) -> String {
        format!("{}/{name}.pem", self.0.display())
    }

    pub fn key(&self, name: &str) -> String {
        format!("{}/{name}.key", self.0.display())
    }

    /// Makes the server's certificate a self-signed one, by these arguments of `openssl req`.
    pub fn sign_server_anew(&self, arguments: &str) -> Result<()> {
        let mut openssl = Program::OPENSSL.command()?;
        openssl.current_dir(&self.0).args(["req", "-config", "openssl.cnf", "-x509", "-nodes"]);
        openssl.args(["-subj", "/CN=root", "-out", "server.pem", "-keyout", "server.key"]);
        openssl.args(["-addext", "subjectAltName=IP:127.0.0.1"]);
        openssl.args(["-addext", "basicConstraints=critical,CA:TRUE"]);
        run(openssl.args(arguments.split(' ')), "").map(drop)
    }

    /// Signs it again to end this very second, and waits that out.
    fn expire(&self, name: &str) -> Result<()> {
        let mut openssl = Program::OPENSSL.command()?;
        openssl.args(["x509", "-days", "0", "-in", &self.certificate(name)]);
        fs::write(self.certificate(name), run(openssl.args(["-signkey", &self.key(name)]), "")?)?;
        thread::sleep(Duration::from_secs(1));
        Ok(())
    }

    fn issue(&self, name: &str, subject: &str, by: Option<&str>, extras: &[&str]) -> Result<()> {
        let mut openssl = Program::OPENSSL.command()?;
        openssl.current_dir(&self.0).args(["req", "-config", "openssl.cnf", "-x509", "-nodes"]);
        openssl.args(["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-days", "2"]);
        openssl.args(["-subj", subject]);
        openssl.args(["-out", &self.certificate(name), "-keyout", &self.key(name)]);
        if let Some(issuer) = by {
            openssl.args(["-CA", &self.certificate(issuer), "-CAkey", &self.key(issuer)]);
        }
        openssl.args(extras.iter().flat_map(|extension| ["-addext", extension]));
        run(&mut openssl, "").map(drop)
    }
}
