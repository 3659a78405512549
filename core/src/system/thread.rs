//! Threads that a forked child can start, and that take none of the program's signals.
//!
//! In a Rust program, each thread of `std::thread` takes one lock as it starts and as it ends, to
//! note its stack. A child that is forked at that moment inherits the lock held, and no thread of
//! its own ever runs. So on Unix ours come straight from `pthread_create`.

use std::io;

/// A user's callbacks run on our thread, and an interpreter expects a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

#[cfg(unix)]
pub use unix::Thread;

/// Dropping it lets the thread run on.
#[cfg(not(unix))]
pub type Thread = std::thread::JoinHandle<()>;

/// Starts a thread that never takes a signal meant for the rest of the program.
pub fn spawn_without_signals(body: impl FnOnce() + Send + 'static) -> io::Result<Thread> {
    super::library::keep_loaded();
    #[cfg(unix)]
    return unix::spawn(body);
    #[cfg(not(unix))]
    std::thread::Builder::new().name("snowmint".into()).stack_size(STACK_BYTES).spawn(body)
}

#[cfg(unix)]
mod unix {
    use std::ffi::{c_int, c_void};
    use std::mem::{self, ManuallyDrop, MaybeUninit};
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::{io, ptr};

    /// Dropping it lets the thread run on.
    pub struct Thread(libc::pthread_t);

    // SAFETY: on some systems it is a pointer, but any thread may join or detach by it.
    unsafe impl Send for Thread {}

    impl Thread {
        /// Waits for its end.
        pub(crate) fn join(self) -> io::Result<()> {
            // SAFETY: only this and `drop` use up the handle, and `drop` will not run.
            check(unsafe { libc::pthread_join(ManuallyDrop::new(self).0, ptr::null_mut()) })
        }
    }

    impl Drop for Thread {
        fn drop(&mut self) {
            // SAFETY: the thread has been neither joined nor detached.
            unsafe { libc::pthread_detach(self.0) };
        }
    }

    pub(super) fn spawn<F: FnOnce() + Send + 'static>(body: F) -> io::Result<Thread> {
        // A thread inherits its creator's mask. Blocking from inside would leave a gap.
        let _blocked = BlockedSignals::new();
        let (mut attributes, mut id) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        let attributes = attributes.as_mut_ptr();
        // SAFETY: the attributes are initialised before their use, and `id` by a success. After a
        // success the box is the thread's alone, and after a failure it is still ours.
        unsafe {
            check(libc::pthread_attr_init(attributes))?;
            let body = Box::into_raw(Box::new(body));
            let status = match libc::pthread_attr_setstacksize(attributes, super::STACK_BYTES) {
                0 => libc::pthread_create(id.as_mut_ptr(), attributes, run::<F>, body.cast()),
                failure => failure,
            };
            libc::pthread_attr_destroy(attributes);
            check(status).inspect_err(|_| drop(Box::from_raw(body)))?;
            Ok(Thread(id.assume_init()))
        }
    }

    extern "C" fn run<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
        // SAFETY: the name ends in NUL, and fits the 16 bytes that Linux allows.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::pthread_setname_np(libc::pthread_self(), c"snowmint".as_ptr())
        };
        // SAFETY: the name ends in NUL.
        #[cfg(target_vendor = "apple")]
        unsafe {
            libc::pthread_setname_np(c"snowmint".as_ptr())
        };
        // SAFETY: `spawn` made it from a box of this type, and gave that up.
        let body = unsafe { Box::from_raw(body.cast::<F>()) };
        // A panic ends this thread, and not the program.
        let _ = catch_unwind(AssertUnwindSafe(body));
        ptr::null_mut()
    }

    fn check(status: c_int) -> io::Result<()> {
        if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status)) }
    }

    struct BlockedSignals {
        before: libc::sigset_t,
    }

    impl BlockedSignals {
        fn new() -> Self {
            // SAFETY: all zeros is a valid `sigset_t`, and both pointers are valid for the calls.
            unsafe {
                let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
                libc::sigfillset(&mut all);
                libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
                Self { before }
            }
        }
    }

    impl Drop for BlockedSignals {
        fn drop(&mut self) {
            // SAFETY: `before` is the mask that the system gave us, and the old one may be NULL.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, ptr::null_mut()) };
        }
    }
}
