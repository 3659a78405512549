//! Forks, for the tests of whole processes.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::{env, thread};

const ALONE: &str = "SNOWMINT_TEST_ALONE";

/// Runs the calling test again as the only one of a process, since it copies or inspects that.
pub fn alone(test: impl FnOnce()) {
    if env::var_os(ALONE).is_some() {
        return test();
    }
    let name = thread::current().name().unwrap().to_owned();
    let mut command = Command::new(env::current_exe().unwrap());
    let ran = command.args([&name, "--exact", "--nocapture"]).env(ALONE, "1").output().unwrap();
    let output = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    assert!(ran.status.success() && output.contains(" 1 passed"), "{output}");
}

pub struct Child {
    id: libc::pid_t,
    output: io::PipeReader,
}

/// Runs `body` in a forked child, and sends back its numbers. Call it inside [`alone`].
pub fn fork(body: impl FnOnce() -> Vec<u64>) -> Child {
    // The parent's threads may hold the logger's lock at the moment of the fork.
    log::set_max_level(log::LevelFilter::Off);
    let (output, mut input) = io::pipe().unwrap();
    // SAFETY: the process runs this test alone, and the child leaves by `_exit`.
    let id = unsafe { libc::fork() };
    if id == 0 {
        let sent = catch_unwind(AssertUnwindSafe(|| {
            let bytes: Vec<_> = body().into_iter().flat_map(u64::to_ne_bytes).collect();
            input.write_all(&bytes).unwrap();
        }));
        // SAFETY: it only ends the child, which must not drop the parent's server.
        unsafe { libc::_exit(sent.is_err().into()) }
    }
    assert!(id > 0);
    Child { id, output }
}

impl Child {
    pub fn join(mut self) -> Vec<u64> {
        let (mut bytes, mut status) = (Vec::new(), 0);
        self.output.read_to_end(&mut bytes).unwrap();
        // SAFETY: the child is ours, and the pointer is valid.
        assert_eq!(unsafe { libc::waitpid(self.id, &mut status, 0) }, self.id);
        assert_eq!(status, 0, "the child failed");
        bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect()
    }
}
