//! The `https://` leaser, through an nginx that ends TLS and serves a node under a path.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::{Kind, Port, Server, Setup, Tls};

use super::nginx::Nginx;
use super::node::Node;
use crate::system::stores;

const TOKEN: &str = "hunter2";

pub fn test(cli: &Path, minters: &[(&str, Command)]) -> Result<()> {
    let etcd = Server::start_with(Kind::Etcd, Setup { tls: Tls::On, ..Setup::default() })?;
    let files = etcd.certificates().context("a server with TLS has certificates")?;
    let store = ["--leaser", &etcd.url().to_string(), "--workers", "9"];
    let clients = ["--token", TOKEN, "--client-workers", stores::WORKERS];
    let (node, port) = (Node::start(cli, &[store, clients].concat())?, Port::reserve()?);
    let (front, back) = (port.address(), node.address());
    let (certificate, key) = (files.certificate("server"), files.key("server"));
    // The minters take no token, so one path adds it for them.
    let _nginx = Nginx::start(&format!(
        "server {{
            listen {front} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
            location /ids/ {{ proxy_pass http://{back}/; }}
            location /trusted/ {{
                proxy_pass http://{back}/; proxy_set_header Authorization 'Bearer {TOKEN}';
            }}
        }}"
    ))?;
    let url =
        |path, root| format!("https://{front}/{path}?sslrootcert={}", files.certificate(root));

    for (root, token, expected) in [
        ("authority", TOKEN, ""),
        ("authority", "other", "store_denied"),
        ("other-authority", TOKEN, "store_denied"),
    ] {
        let mut new = Command::new(cli);
        let ran = new.env_clear().args(["new", "--leaser", &url("ids", root), "--token", token]);
        let ran = ran.output()?;
        let errors = String::from_utf8_lossy(&ran.stderr);
        let is_expected = ran.status.success() == expected.is_empty() && errors.contains(expected);
        ensure!(is_expected, "trusting {root}, `new` ended with {}: {errors}", ran.status);
    }
    stores::mint_on(minters, &url("trusted", "authority"), etcd.folder(), "https")
}
