//! etcd, with `etcdctl` as its client.

use std::process::Command;

use anyhow::Result;

use super::{Instance, Product, field, printed_value, serve};
use crate::process::run;
use crate::site::Site;
use crate::{PASSWORD, Program, Tls, USER, Url, manual};

pub(crate) const READY: &str = "ready to serve client requests";

const ROOT_PASSWORD: &str = "of-root";

pub(super) struct Etcd;

impl Product for Etcd {
    fn start(&self, site: &Site) -> Result<Box<dyn Instance>> {
        let mut etcd = member(site, std::slice::from_ref(site))?;
        // Alone it has nobody to wait for, and so starts sooner.
        etcd.args(["--heartbeat-interval=20", "--election-timeout=200"]);
        serve(site, etcd, READY, libc::SIGKILL)
    }

    fn admit(&self, site: &Site) -> Result<()> {
        if site.setup.password {
            for call in manual::calls_of("etcdctl")? {
                etcdctl(site, &call.iter().map(String::as_str).collect::<Vec<_>>())?;
            }
            etcdctl(site, &["user", "add", USER, "--new-user-password", PASSWORD])?;
            etcdctl(site, &["user", "grant-role", USER, "snowmint"])?;
            etcdctl(site, &["user", "add", "root", "--new-user-password", ROOT_PASSWORD])?;
            etcdctl(site, &["user", "grant-role", "root", "root"])?;
            etcdctl(site, &["auth", "enable"])?;
        }
        Ok(())
    }

    fn url(&self, site: &Site) -> Url {
        Url::new(if site.setup.tls == Tls::Off { "etcd" } else { "etcds" }).hosts([site.address()])
    }

    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        for (name, text) in documents {
            run(client(site)?.args(["put", &key(namespace, name)]), text)?;
        }
        Ok(())
    }

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String> {
        etcdctl(site, &["get", "--print-value-only", &key(namespace, name)]).map(printed_value)
    }

    fn writes(&self, site: &Site) -> Result<u64> {
        Ok(field(&status(site)?, "\"Revision\" : ")?.parse()?)
    }
}

fn key(namespace: &str, name: &str) -> String {
    format!("snowmint/ns-{namespace}/{name}")
}

/// The command of `site`, as one of `members`.
pub(crate) fn member(site: &Site, members: &[Site]) -> Result<Command> {
    let name = |site: &Site| format!("member-{}", site.port.number());
    let peer = |site: &Site| format!("http://{}", site.second_port.address());
    let cluster: Vec<_> = members.iter().map(|it| format!("{}={}", name(it), peer(it))).collect();
    let mut etcd = Program::ETCD.command()?;
    etcd.args(["--name", &name(site), "--data-dir", &site.data(), "--bcrypt-cost=4"]);
    etcd.args([
        "--listen-client-urls",
        &endpoint(site),
        "--advertise-client-urls",
        &endpoint(site),
    ]);
    etcd.args(["--listen-peer-urls", &peer(site), "--initial-advertise-peer-urls", &peer(site)]);
    etcd.args(["--initial-cluster", &cluster.join(",")]);
    if let Some(files) = &site.certificates {
        etcd.args([
            "--cert-file",
            &files.certificate("server"),
            "--key-file",
            &files.key("server"),
        ]);
        if site.setup.tls == Tls::Mutual {
            etcd.args(["--client-cert-auth", "--trusted-ca-file", &files.certificate("authority")]);
        }
    }
    Ok(etcd)
}

pub(crate) fn is_leader(site: &Site) -> Result<bool> {
    let status = status(site)?;
    Ok(field(&status, "\"Leader\" : ")? == field(&status, "\"MemberID\" : ")?)
}

fn status(site: &Site) -> Result<String> {
    etcdctl(site, &["endpoint", "status", "--write-out=fields"])
}

pub(crate) fn change_password(site: &Site, new: &str) -> Result<()> {
    let change = ["user", "passwd", USER, "--interactive=false"];
    run(client(site)?.args(["--user", "root", "--password", ROOT_PASSWORD]).args(change), new)
        .map(drop)
}

fn etcdctl(site: &Site, arguments: &[&str]) -> Result<String> {
    run(client(site)?.args(arguments), "")
}

fn client(site: &Site) -> Result<Command> {
    let mut etcdctl = Program::ETCDCTL.command()?;
    etcdctl.args(["--endpoints", &endpoint(site), "--dial-timeout=60s", "--command-timeout=60s"]);
    if let Some(files) = &site.certificates {
        etcdctl.args(["--cacert", &files.certificate("authority")]);
        etcdctl.args(["--cert", &files.certificate("client"), "--key", &files.key("client")]);
    }
    Ok(etcdctl)
}

fn endpoint(site: &Site) -> String {
    format!("{}://{}", if site.setup.tls == Tls::Off { "http" } else { "https" }, site.address())
}
