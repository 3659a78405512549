//! Forks, for the tests of whole processes.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub struct Child {
    id: libc::pid_t,
    output: io::PipeReader,
}

/// Runs `body` in a forked child, and sends back its numbers. Call it inside `alone`.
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
