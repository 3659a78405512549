//! ZooKeeper, with the class behind `zkCli.sh` as its client.

use std::fs;
use std::io::{self, Write};
use std::net::TcpStream;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Instance, Product, field, printed_value, serve};
use crate::process::run;
use crate::site::Site;
use crate::{PASSWORD, Program, Tls, USER, Url};

/// The last part to start says this.
const READY: &str = "Using checkIntervalMs";

const DIGEST: &str = "org.apache.zookeeper.server.auth.DigestAuthenticationProvider";

const QUICK_START: [&str; 4] =
    ["-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

pub(super) struct ZooKeeper;

impl Product for ZooKeeper {
    fn prepare(&self, site: &Site) -> Result<()> {
        let (ip, port) = (site.address().ip(), site.port.number());
        let mut lines = vec![
            format!("tickTime=2000\nadmin.enableServer=false\ndataDir={}", site.data()),
            format!("clientPortAddress={ip}\nclientPort={}", plain_port(site)),
            // In kB. The default is 64 MB for each server.
            "preAllocSize=1024".to_owned(),
        ];
        if let Some(files) = &site.certificates {
            let identity = [fs::read(files.key("server"))?, fs::read(files.certificate("server"))?];
            fs::write(site.file("identity.pem"), identity.concat())?;
            let asks = if site.setup.tls == Tls::Mutual { "need" } else { "none" };
            lines.extend([
                "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory".to_owned(),
                format!("secureClientPortAddress={ip}\nsecureClientPort={port}"),
                format!("ssl.keyStore.location={}", site.file("identity.pem")),
                format!("ssl.trustStore.location={}", files.certificate("authority")),
                format!("ssl.clientAuth={asks}"),
            ]);
        }
        Ok(fs::write(site.file("zoo.cfg"), lines.join("\n"))?)
    }

    fn start(&self, site: &Site) -> Result<Box<dyn Instance>> {
        let mut server = java("org.apache.zookeeper.server.ZooKeeperServerMain", "info")?;
        server.arg(site.file("zoo.cfg"));
        serve(site, server, READY, libc::SIGKILL)
    }

    /// ZooKeeper takes any password. Only a node can refuse one.
    fn admit(&self, site: &Site) -> Result<()> {
        if site.setup.password {
            let login = format!("addauth digest \"{USER}:{PASSWORD}\"");
            let script = format!("{login}\ncreate /snowmint \"\" auth::cdrwa\nquit\n");
            run(&mut client(site)?, &script)?;
        }
        Ok(())
    }

    fn url(&self, site: &Site) -> Url {
        let scheme = if site.setup.tls == Tls::Off { "zookeeper" } else { "zookeepers" };
        Url::new(scheme).hosts([site.address()])
    }

    /// Only for names that are new.
    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        let (of_lines, of_a_word): (Vec<_>, Vec<_>) = documents
            .iter()
            .partition(|(_, text)| text.is_empty() || text.contains(char::is_whitespace));
        let create =
            |(name, text): &(&str, &str)| format!("create {} {text}\n", node(namespace, name));
        let nodes: String = of_a_word.iter().map(create).collect();
        // A script goes on past a parent that exists, and ends with its last command's status.
        let script =
            format!("create /snowmint\ncreate /snowmint/ns-{namespace}\n{nodes}ls /\nquit\n");
        run(&mut client(site)?, &script)?;
        // One run for each, because a script cannot hold a line end.
        for (name, text) in of_lines {
            run(client(site)?.args(["create", &node(namespace, name), text]), "")?;
        }
        Ok(())
    }

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String> {
        let output = run(client(site)?.args(["get", &node(namespace, name)]), "")?;
        // It greets on the same stream.
        let start = output.find("snowmint=").with_context(|| format!("no document in {output}"))?;
        Ok(printed_value(output[start..].to_owned()))
    }

    fn writes(&self, site: &Site) -> Result<u64> {
        let mut server = TcpStream::connect((site.address().ip(), plain_port(site)))?;
        server.write_all(b"srvr")?;
        Ok(u64::from_str_radix(field(&io::read_to_string(server)?, "Zxid: 0x")?, 16)?)
    }
}

/// A password is part of an identity here, so the nodes pass to the new one.
pub(crate) fn change_password(site: &Site, new: &str) -> Result<()> {
    let login = |password| format!("addauth digest \"{USER}:{password}\"");
    let digest = run(java(DIGEST, "error")?.arg(format!("{USER}:{new}")), "")?;
    let (old, new) = (login(PASSWORD), login(new));
    let (_, identity) = digest.trim().split_once("->").context("it printed no digest")?;
    let script = format!("{old}\n{new}\nsetAcl -R /snowmint digest:{identity}:cdrwa\nquit\n");
    run(&mut client(site)?, &script).map(drop)
}

fn node(namespace: &str, name: &str) -> String {
    format!("/snowmint/ns-{namespace}/{name}")
}

fn plain_port(site: &Site) -> u16 {
    if site.setup.tls == Tls::Off { &site.port } else { &site.second_port }.number()
}

fn client(site: &Site) -> Result<Command> {
    let mut address = site.address();
    address.set_port(plain_port(site));
    let mut client = java("org.apache.zookeeper.ZooKeeperMain", "error")?;
    client.args(["-server", &address.to_string(), "-waitforconnection"]);
    Ok(client)
}

fn java(class: &str, log_level: &str) -> Result<Command> {
    let jars =
        [Program::ZOOKEEPER.find()?, Program::JAVA_LOGGER.find()?, Program::NETTY_CODEC.find()?];
    let mut java = Program::JAVA.command()?;
    java.args(QUICK_START).arg(format!("-Dorg.slf4j.simpleLogger.defaultLogLevel={log_level}"));
    java.arg("-cp").arg(std::env::join_paths(jars)?).arg(class);
    Ok(java)
}
