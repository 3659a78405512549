//! Hands the core's log lines to a function written in C.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};
use snowmint::binding::PerProcess;

use crate::boundary::{boundary, invalid};
use crate::status::Status;

/// An operator must act, as when a store has lost writes. The levels have syslog's numbers.
pub const SNOWMINT_LOG_ERROR: c_int = 3;
/// A failure that the library works around, such as that of a renewal.
pub const SNOWMINT_LOG_WARNING: c_int = 4;
/// The usual course, such as a new lease.
pub const SNOWMINT_LOG_DEBUG: c_int = 7;

/// Takes one line, which has no newline at its end and lives until the function returns.
pub type LogFunction =
    Option<unsafe extern "C" fn(context: *mut c_void, level: c_int, message: *const c_char)>;

struct Sink {
    function: unsafe extern "C" fn(*mut c_void, c_int, *const c_char),
    context: *mut c_void,
}

/// A box or NULL, used only inside `in_turn`. It is outside the lock so that a child inherits it.
static SINK: AtomicPtr<Sink> = AtomicPtr::new(ptr::null_mut());

/// Sends the process's log lines to `function`, or with NULL nowhere, as at the start. `context`
/// may be NULL, and stays yours: once this returns, the earlier function is not running and is
/// never called again. Lines come one at a time, on the library's threads or inside your calls.
/// A renewal waits for the function, so it should be quick and must not call a generator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_set_log(function: LogFunction, context: *mut c_void) -> Status {
    let replace = || {
        // It fails when it has been done before.
        let _ = log::set_logger(&Forwarder);
        log::set_max_level(function.map_or(LevelFilter::Off, |_| LevelFilter::Debug));
        let sink = function.map(|function| Box::new(Sink { function, context }));
        let earlier = SINK.swap(sink.map_or(ptr::null_mut(), Box::into_raw), Ordering::AcqRel);
        if !earlier.is_null() {
            // SAFETY: it came from a box, and no other thread has its turn.
            drop(unsafe { Box::from_raw(earlier) });
        }
    };
    let refusal = "the log function cannot replace itself; call this from elsewhere";
    boundary(|| in_turn(replace).ok_or_else(|| invalid(refusal.into())))
}

/// Runs `action` under the lock, unless this thread holds it and would wait for itself.
fn in_turn(action: impl FnOnce()) -> Option<()> {
    // A child must not wait for a thread that only its parent has.
    static TURN: LazyLock<PerProcess<Mutex<()>>> =
        LazyLock::new(|| PerProcess::new(Mutex::new(())));
    thread_local! {
        static HAS_TURN: Cell<bool> = const { Cell::new(false) };
    }
    if HAS_TURN.get() {
        return None;
    }
    let _turn = TURN.get(|_| Mutex::new(())).lock().unwrap_or_else(PoisonError::into_inner);
    HAS_TURN.set(true);
    action();
    HAS_TURN.set(false);
    Some(())
}

struct Forwarder;

impl Log for Forwarder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("snowmint")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let level = match record.level() {
            Level::Error => SNOWMINT_LOG_ERROR,
            Level::Warn => SNOWMINT_LOG_WARNING,
            Level::Info | Level::Debug | Level::Trace => SNOWMINT_LOG_DEBUG,
        };
        // A leaser's own text must not end the line, or start another.
        let line = record.args().to_string().replace(char::is_control, " ");
        let line = CString::new(line).unwrap_or_default();
        // SAFETY: in our turn the sink is not replaced, so it and its context are alive.
        in_turn(|| unsafe {
            if let Some(sink) = SINK.load(Ordering::Acquire).as_ref() {
                (sink.function)(sink.context, level, line.as_ptr());
            }
        });
    }

    fn flush(&self) {}
}
