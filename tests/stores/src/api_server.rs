//! A `kube-apiserver` on an etcd of its own, with RBAC on and no other part of a cluster.
//!
//! It takes seconds to start, so it passes from one test to the next. A test has it alone, and so
//! may stop it.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, Once, PoisonError, mpsc};
use std::{fs, thread};

use anyhow::{Context, Result};

use crate::kinds::etcd;
use crate::process::{Process, retry, run};
use crate::site::Site;
use crate::{Certificates, Identity, Program, Setup, Tls};

const ADMIN_TOKEN: &str = "of-admin";

/// One of the last things that it says as it starts.
const NEARLY_READY: &str = "all system priority classes are created";

static IDLE: Mutex<Vec<ApiServer>> = Mutex::new(Vec::new());

pub(crate) struct ApiServer {
    /// The API server and its etcd. They come first, to end before their folders are deleted.
    processes: Vec<Process>,
    pub(crate) site: Site,
    etcd_site: Site,
}

impl ApiServer {
    /// An idle one, if one fits `setup`. It may not be running yet.
    pub(crate) fn take(setup: &Setup) -> Result<Self> {
        if let Some(found) = is_usual(setup).then(|| idle().pop()).flatten() {
            return Ok(found);
        }
        let own =
            Setup { tls: Tls::On, identity: setup.identity, ipv6: setup.ipv6, ..Setup::default() };
        let site = Site::new(own)?;
        fs::write(site.file("tokens"), format!("{ADMIN_TOKEN},admin,admin,system:masters\n"))?;
        Ok(Self { processes: Vec::new(), site, etcd_site: Site::new(Setup::default())? })
    }

    /// Keeps it for the next test, until this process exits.
    pub(crate) fn give_back(mut self) {
        extern "C" fn end_all() {
            idle().clear();
        }
        static AT_EXIT: Once = Once::new();
        // SAFETY: the function is part of this program, and does not unwind.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(end_all) });
        if is_usual(&self.site.setup) && self.signal(libc::SIGCONT).is_ok() {
            idle().push(self);
        }
    }

    /// Returns once it is ready.
    pub(crate) fn start(&mut self) -> Result<()> {
        if !self.processes.is_empty() {
            return Ok(());
        }
        let mut etcd = etcd::member(&self.etcd_site, std::slice::from_ref(&self.etcd_site))?;
        etcd.args(["--heartbeat-interval=50", "--election-timeout=250"]);
        let etcd = start_lasting(etcd, &self.etcd_site, etcd::READY)?;
        self.processes = vec![start_lasting(self.command()?, &self.site, NEARLY_READY)?, etcd];
        retry(|| self.kubectl(&["get", "--raw", "/readyz"], ""))
    }

    /// Both processes, as a power cut would.
    pub(crate) fn kill(&mut self) -> Result<()> {
        self.processes.drain(..).try_for_each(Process::kill)
    }

    pub(crate) fn signal(&mut self, signal: i32) -> Result<()> {
        self.processes.iter_mut().try_for_each(|process| process.signal(signal))
    }

    /// As the cluster's administrator.
    pub(crate) fn kubectl(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut kubectl = kubectl(&self.site)?;
        kubectl.args(["--server", &format!("https://{}", self.site.address())]);
        // Some tests give it a certificate that no client should accept.
        kubectl.args(["--token", ADMIN_TOKEN, "--insecure-skip-tls-verify"]);
        run(kubectl.args(arguments), input)
    }

    pub(crate) fn certificates(&self) -> &Certificates {
        self.site.certificates.as_ref().expect("it always has TLS")
    }

    fn command(&self) -> Result<Command> {
        let (address, files) = (self.site.address(), self.certificates());
        let mut server = Program::KUBE_APISERVER.command()?;
        server.env("GOGC", "400").args([
            format!("--etcd-servers=http://{}", self.etcd_site.address()),
            format!("--bind-address={}", address.ip()),
            format!("--secure-port={}", address.port()),
            format!("--tls-cert-file={}", files.certificate("server")),
            format!("--tls-private-key-file={}", files.key("server")),
            format!("--client-ca-file={}", files.certificate("authority")),
            format!("--token-auth-file={}", self.site.file("tokens")),
            format!("--service-account-key-file={}", files.certificate("nameless")),
            format!("--service-account-signing-key-file={}", files.key("nameless")),
        ]);
        server.args(["--authorization-mode=RBAC", "--anonymous-auth=false"]);
        server.args(["--service-account-issuer=tests", "--service-cluster-ip-range=10.0.0.0/24"]);
        // It would otherwise announce an address of this machine, and refuse loopback.
        server.args(["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]);
        Ok(server)
    }
}

/// With its cache in the folder of `site`, and none of the user's configuration.
pub(crate) fn kubectl(site: &Site) -> Result<Command> {
    let mut kubectl = Program::KUBECTL.command()?;
    kubectl.env("HOME", site.folder.path());
    Ok(kubectl)
}

fn is_usual(setup: &Setup) -> bool {
    setup.identity == Identity::Issued && !setup.ipv6
}

fn idle() -> MutexGuard<'static, Vec<ApiServer>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A [`Process`] ends with the thread that started it. This thread lasts as long as the program.
fn start_lasting(command: Command, site: &Site, ready: &str) -> Result<Process> {
    let ((sender, receiver), log) = (mpsc::channel(), site.file("log"));
    thread::spawn(move || {
        let _ = sender.send(Process::start(command, log.as_ref(), libc::SIGKILL));
        loop {
            thread::park();
        }
    });
    let mut process = receiver.recv().context("its thread has panicked")??;
    process.wait_for(ready)?;
    Ok(process)
}
