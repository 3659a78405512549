//! Redis, with `redis-cli` as its client.

use std::process::Command;

use anyhow::{Result, ensure};

use super::{Instance, Product, field, printed_value, serve};
use crate::process::run;
use crate::site::Site;
use crate::{PASSWORD, Program, Tls, USER, Url, manual};

const DURABLE: &[&str] = &["--appendonly", "yes", "--appendfsync", "always"];

pub(super) struct Redis;

impl Product for Redis {
    fn start(&self, site: &Site) -> Result<Box<dyn Instance>> {
        let port = site.port.number().to_string();
        let mut redis = Program::REDIS.command()?;
        redis.args(["--bind", &site.address().ip().to_string(), "--dir", &site.data()]);
        redis.args(if site.setup.stock { &[] } else { DURABLE }).args(&site.setup.arguments);
        if site.setup.password {
            redis.args(["--requirepass", PASSWORD]);
            // What follows `ACL SETUSER name on >password`. As an argument it outlasts a restart.
            let rights = manual::calls_of("redis-cli")?.remove(0).split_off(5);
            redis.args(["--user", USER, "on", &format!(">{PASSWORD}")]).args(rights);
        }
        match &site.certificates {
            None => redis.args(["--port", &port]),
            Some(files) => redis
                .args(["--port", "0", "--tls-port", &port, "--tls-auth-clients"])
                .arg(if site.setup.tls == Tls::Mutual { "yes" } else { "no" })
                .args(["--tls-cert-file", &files.certificate("server")])
                .args(["--tls-key-file", &files.key("server")])
                .args(["--tls-ca-cert-file", &files.certificate("authority")]),
        };
        serve(site, redis, "Ready to accept connections", libc::SIGKILL)
    }

    fn url(&self, site: &Site) -> Url {
        let scheme = if site.setup.tls == Tls::Off { "redis" } else { "rediss" };
        Url::new(scheme).hosts([site.address()])
    }

    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        for (name, text) in documents {
            // From its input, since an argument cannot be as long.
            let hash = format!("snowmint:ns-{namespace}");
            let added = run(client(site)?.args(["-x", "HSET", &hash, name]), text)?;
            ensure!(added.trim().parse::<u32>().is_ok(), "HSET answered {added}");
        }
        Ok(())
    }

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String> {
        redis_cli(site, &["HGET", &format!("snowmint:ns-{namespace}"), name])
    }

    fn writes(&self, site: &Site) -> Result<u64> {
        Ok(field(&redis_cli(site, &["INFO", "commandstats"])?, "cmdstat_hset:calls=")?.parse()?)
    }
}

pub(crate) fn redis_cli(site: &Site, arguments: &[&str]) -> Result<String> {
    run(client(site)?.args(arguments), "").map(printed_value)
}

fn client(site: &Site) -> Result<Command> {
    let mut client = Program::REDIS_CLI.command()?;
    client.args(["-h", &site.address().ip().to_string(), "-p", &site.port.number().to_string()]);
    client.arg("--raw");
    Ok(client)
}
