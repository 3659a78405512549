//! Releases leases when the process exits.
//!
//! A JVM runs its shutdown hooks all at once, so one of ours would close generators that the
//! application's hooks still mint from. C's `atexit` comes after them all. By then no callback can
//! run, so a lease that needs one is left to expire.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};

use snowmint::{Code, Error, Result, Snowflake};

static GENERATORS: Mutex<Vec<Weak<Snowflake>>> = Mutex::new(Vec::new());
static IS_EXITING: AtomicBool = AtomicBool::new(false);

pub fn watch(generator: &Arc<Snowflake>, has_callbacks: bool) {
    static HOOK: Once = Once::new();
    HOOK.call_once(set_hook);
    if !has_callbacks {
        let mut generators = generators();
        generators.retain(|generator| generator.strong_count() > 0);
        generators.push(Arc::downgrade(generator));
    }
}

pub fn check_not_exiting() -> Result<()> {
    if IS_EXITING.load(Relaxed) {
        return Err(Error::new(Code::Closed, "the process is exiting; mint before it does"));
    }
    Ok(())
}

fn generators() -> MutexGuard<'static, Vec<Weak<Snowflake>>> {
    GENERATORS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn set_hook() {
    use snowmint::binding;

    extern "C" fn at_exit() {
        IS_EXITING.store(true, Relaxed);
        let _ = binding::guard(|| {
            let open: Vec<_> = generators().iter().filter_map(Weak::upgrade).collect();
            open.iter().for_each(|generator| binding::Generator::begin_close(&**generator));
            open.iter().for_each(|generator| generator.close());
            Ok(())
        });
    }
    // SAFETY: the handler takes nothing and does not unwind.
    unsafe { libc::atexit(at_exit) };
}

/// Windows ends a process's other threads before a library's handlers run, so none could release.
#[cfg(not(unix))]
fn set_hook() {}
