//! Runs `examples/c-daemon`, and looks at it from outside.

use std::fs;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};
use xtask::c::compiler;

use super::{Installed, Linkage};

const SOURCES: [&str; 2] = ["examples/c-daemon/idd.c", "examples/c-daemon/leaser.c"];

/// It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// Where the default layout has its worker.
const WORKER_SHIFT: u32 = 12;
const WORKER_MASK: u64 = 1023;

pub fn test(sh: &Shell, installed: &Installed) -> Result<()> {
    let site = Site::new(sh, installed)?;
    let (first, second) = (site.start("first")?, site.start("second")?);
    first.check_is_detached(&site.uid)?;
    let (early, other) = (first.ask()?, second.ask()?);
    ensure!((worker(early), worker(other)) == (0, 1), "the IDs are {early} and {other}");
    let twin = site.start("first").err().context("one name was started twice")?;
    ensure!(twin.to_string().contains("running already"), "{twin}");

    let reserved = site.reserved_until_ms()?;
    wait_until("a renewal", || Ok(site.reserved_until_ms()? > reserved))?;
    let (late, reserved) = (first.ask()?, site.reserved_until_ms()?);
    first.stop()?;
    ensure!(site.reserved_until_ms()? < reserved, "SIGTERM did not release the lease");

    let again = site.start("first")?;
    let last = again.ask()?;
    ensure!(early < late && late < last, "{early}, {late} and {last} do not increase");
    ensure!(worker(last) == 0, "the released worker was not used again");
    again.stop()?;
    let log = sh.read_file(site.folder.path().join("first.log"))?;
    ensure!(log.starts_with("debug: leased worker 0 from"), "the log reads: {log}");

    sh.write_file(site.folder.path().join("worker-0"), "cut")?;
    let damaged = site.start("first").err().context("a damaged file was taken for free")?;
    ensure!(damaged.to_string().contains("store_corrupt: worker-0"), "{damaged}");
    second.stop()
}

fn worker(id: u64) -> u64 {
    id >> WORKER_SHIFT & WORKER_MASK
}

fn wait_until(what: &str, condition: impl Fn() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !condition()? {
        ensure!(start.elapsed() < PATIENCE, "{what} never came");
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// The program, and a folder that belongs to the user whom it becomes.
struct Site<'a> {
    sh: &'a Shell,
    program: PathBuf,
    folder: tempfile::TempDir,
    user: String,
    uid: String,
}

impl<'a> Site<'a> {
    fn new(sh: &'a Shell, installed: &Installed) -> Result<Self> {
        let program = installed.scratch().join("idd");
        compiler(sh, &program).args(SOURCES).args(installed.flags(sh, Linkage::Shared)?).run()?;
        let own_user = cmd!(sh, "id -un").read()?;
        let user = if own_user == "root" { "nobody".to_owned() } else { own_user };
        let folder = tempfile::tempdir()?;
        cmd!(sh, "chown {user}").arg(folder.path()).quiet().run()?;
        Ok(Self { sh, program, folder, uid: cmd!(sh, "id -u {user}").read()?, user })
    }

    fn start(&self, name: &str) -> Result<Daemon> {
        let (Self { sh, program, user, .. }, folder) = (self, self.folder.path());
        let leak_a_descriptor = r#"exec "$@" 9</dev/zero"#;
        // This returns only once the daemon has let go of the pipes that it inherited.
        let launch = cmd!(sh, "sh -c {leak_a_descriptor} sh {program} {user} {folder} {name}");
        let output = launch.ignore_status().output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let pid_file = folder.join(format!("{name}.pid"));
        Ok(Daemon { pid: sh.read_file(&pid_file)?.trim().parse()?, pid_file })
    }

    fn reserved_until_ms(&self) -> Result<u64> {
        let record = fs::read(self.folder.path().join("worker-0"))?;
        Ok(u64::from_ne_bytes(record[..].try_into()?))
    }
}

struct Daemon {
    pid: libc::pid_t,
    /// It is there until the daemon ends.
    pid_file: PathBuf,
}

impl Daemon {
    fn ask(&self) -> Result<u64> {
        let mut socket = UnixStream::connect(self.pid_file.with_extension("sock"))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let mut line = String::new();
        socket.read_to_string(&mut line)?;
        line.trim().parse().with_context(|| format!("the daemon answered {line:?}"))
    }

    fn check_is_detached(&self, uid: &str) -> Result<()> {
        // SAFETY: the call takes no pointer.
        let (session, own_session) = unsafe { (libc::getsid(self.pid), libc::getsid(0)) };
        ensure!(![-1, own_session, self.pid].contains(&session), "it did not fork twice");
        let process = Path::new("/proc").join(self.pid.to_string());
        let status = fs::read_to_string(process.join("status"))?;
        ensure!(status.contains(&format!("Uid:\t{uid}\t{uid}\t{uid}\t{uid}\n")), "{status}");
        ensure!(fs::symlink_metadata(process.join("fd/9")).is_err(), "it kept a descriptor");
        Ok(())
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::kill(self.pid, signal) };
    }

    fn stop(self) -> Result<()> {
        self.signal(libc::SIGTERM);
        wait_until("the daemon's end", || Ok(!self.pid_file.exists()))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if self.pid_file.exists() {
            self.signal(libc::SIGKILL);
        }
    }
}
