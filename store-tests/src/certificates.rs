//! A private certificate authority, and a second one that no server trusts.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::process::run;
use crate::{Program, USER};

/// The PEM files of `authority`, `server`, `client`, `other-authority` and `stranger`.
pub struct Certificates(PathBuf);

impl Certificates {
    pub(crate) fn make(folder: &Path, self_signed: bool) -> Result<Self> {
        let made = Self(folder.to_owned());
        // An empty one, because the system's would mark every certificate as an authority.
        fs::write(folder.join("openssl.cnf"), "[req]\ndistinguished_name = none\n[none]\n")?;
        for name in ["authority", "other-authority"] {
            made.issue(name, name, None, &["basicConstraints=critical,CA:TRUE"])?;
        }
        // etcd's JSON gateway shows the server's certificate as a client's.
        let server = [
            "subjectAltName=IP:127.0.0.1,IP:::1,DNS:localhost",
            "extendedKeyUsage=serverAuth,clientAuth",
        ];
        if self_signed {
            // As `openssl req -x509` marks it by default.
            let marked = [&server[..], &["basicConstraints=critical,CA:TRUE"]].concat();
            made.issue("server", "server", None, &marked)?;
        } else {
            made.issue("server", "server", Some("authority"), &server)?;
        }
        made.issue("client", USER, Some("authority"), &["extendedKeyUsage=clientAuth"])?;
        made.issue("stranger", USER, Some("other-authority"), &["extendedKeyUsage=clientAuth"])?;
        Ok(made)
    }

    pub fn certificate(&self, name: &str) -> String {
        format!("{}/{name}.pem", self.0.display())
    }

    pub fn key(&self, name: &str) -> String {
        format!("{}/{name}.key", self.0.display())
    }

    fn issue(&self, name: &str, subject: &str, by: Option<&str>, extras: &[&str]) -> Result<()> {
        let mut openssl = Program::OPENSSL.command()?;
        openssl.current_dir(&self.0).args(["req", "-config", "openssl.cnf", "-x509", "-nodes"]);
        openssl.args(["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-days", "2"]);
        openssl.args(["-subj", &format!("/CN={subject}")]);
        openssl.args(["-out", &self.certificate(name), "-keyout", &self.key(name)]);
        if let Some(issuer) = by {
            openssl.args(["-CA", &self.certificate(issuer), "-CAkey", &self.key(issuer)]);
        }
        openssl.args(extras.iter().flat_map(|extension| ["-addext", extension]));
        run(&mut openssl, "").map(drop)
    }
}
