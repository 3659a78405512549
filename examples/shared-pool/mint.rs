//! Mints from a shared pool for a while, and writes the IDs as raw native-endian `u64`.

use std::io::{self, Write};
use std::process::ExitCode;
#[cfg(unix)]
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use snowmint::{BoxError, Code, Snowflake};

const BATCH: usize = 4096;
const PAUSE: Duration = Duration::from_millis(1);

/// The generator leases again by itself. The last two are of a forked child's first lease.
const PASSING: [Code; 3] = [Code::LeaseExpired, Code::NoFreeWorker, Code::StoreUnavailable];

#[cfg(unix)]
static WANTS_FORK: AtomicBool = AtomicBool::new(false);

#[cfg(unix)]
extern "C" fn ask_for_fork(_signal: i32) {
    WANTS_FORK.store(true, Relaxed);
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("mint: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), BoxError> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [leaser, workers, lease_ttl_ms, run_ms, pace @ ..] = args.as_slice() else {
        return Err("usage: mint LEASER WORKERS LEASE_TTL_MS RUN_MS [IDS_PER_MS]".into());
    };
    let run_time = Duration::from_millis(run_ms.parse()?);
    let wanted = pace.first().map_or(Ok(BATCH), |ids| ids.parse())?;
    // SAFETY: the handler only stores to an atomic.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGUSR1, ask_for_fork as *const () as libc::sighandler_t)
    };

    // Dropping the generator releases its lease, on an error too.
    let ids = Snowflake::builder()
        .workers(workers.as_str())
        .lease_ttl_ms(lease_ttl_ms.parse()?)
        .open(leaser.as_str())?;

    let (opened, mut out) = (Instant::now(), io::stdout().lock());
    while opened.elapsed() < run_time {
        // SAFETY: the only other thread is snowmint's, which a child does without.
        #[cfg(unix)]
        if WANTS_FORK.swap(false, Relaxed) && unsafe { libc::fork() == 0 && libc::dup2(3, 1) < 0 } {
            return Err("a child needs descriptor 3 for its output".into());
        }
        let mut batch = Vec::with_capacity(wanted);
        let minted = (0..wanted)
            .try_for_each(|_| ids.next_id().map(|id| batch.push(u64::from(id).to_ne_bytes())));
        out.write_all(batch.as_flattened())?;
        out.flush()?;
        match minted {
            Err(error) if !PASSING.contains(&error.code()) => return Err(error.into()),
            _ if batch.len() < BATCH => thread::sleep(PAUSE),
            _ => {}
        }
    }
    Ok(())
}
