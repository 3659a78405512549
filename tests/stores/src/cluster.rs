//! An etcd cluster of three members.

use std::net::SocketAddr;

use anyhow::{Result, bail};

use crate::kinds::etcd;
use crate::process::Process;
use crate::site::Site;
use crate::{Setup, Url};

pub struct EtcdCluster {
    running: Vec<Option<Process>>,
    sites: Vec<Site>,
}

impl EtcdCluster {
    pub fn start() -> Result<Self> {
        let sites = (0..3).map(|_| Site::new(Setup::default())).collect::<Result<Vec<_>>>()?;
        let start = |site: &Site| {
            let command = etcd::member(site, &sites)?;
            Process::start(command, site.file("log").as_ref(), libc::SIGKILL).map(Some)
        };
        let mut running = sites.iter().map(start).collect::<Result<Vec<_>>>()?;
        running.iter_mut().flatten().try_for_each(|member| member.wait_for(etcd::READY))?;
        Ok(Self { running, sites })
    }

    /// Lists the leader first.
    pub fn url(&self) -> Result<Url> {
        let mut hosts: Vec<SocketAddr> = self.sites.iter().map(Site::address).collect();
        hosts.swap(0, self.leader()?);
        Ok(Url::new("etcd").hosts(hosts))
    }

    /// With SIGKILL. The others need a moment to elect the next.
    pub fn kill_leader(&mut self) -> Result<()> {
        let leader = self.leader()?;
        self.running[leader].take().map_or(Ok(()), Process::kill)
    }

    fn leader(&self) -> Result<usize> {
        for index in (0..self.sites.len()).filter(|&index| self.running[index].is_some()) {
            if etcd::is_leader(&self.sites[index])? {
                return Ok(index);
            }
        }
        bail!("the cluster has no leader")
    }
}
