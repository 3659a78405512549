//! Mints from a shared pool for a while, and writes the IDs as raw native-endian `u64`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, thread};

use snowmint::{BoxError, Code, Snowflake};

const BUFFER_IDS: usize = 4096;
const RETRY_PAUSE: Duration = Duration::from_millis(10);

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
    let [leaser, workers, lease_ttl_ms, run_ms] = args.as_slice() else {
        return Err("usage: mint LEASER WORKERS LEASE_TTL_MS RUN_MS".into());
    };
    let run_time = Duration::from_millis(run_ms.parse()?);

    // Dropping the generator releases its lease, on an error too.
    let ids = Snowflake::builder()
        .workers(workers.as_str())
        .lease_ttl_ms(lease_ttl_ms.parse()?)
        .open(leaser.as_str())?;

    let opened = Instant::now();
    let mut out = io::stdout().lock();
    let mut buffer = Vec::with_capacity(BUFFER_IDS);
    loop {
        match ids.next_id() {
            Ok(id) => buffer.push(u64::from(id).to_ne_bytes()),
            // The generator leases again by itself.
            Err(error) if error.code() == Code::LeaseExpired => {
                if opened.elapsed() >= run_time {
                    return Ok(());
                }
                thread::sleep(RETRY_PAUSE);
            }
            Err(error) => return Err(error.into()),
        }
        if buffer.len() == BUFFER_IDS {
            out.write_all(buffer.as_flattened())?;
            out.flush()?;
            buffer.clear();
            if opened.elapsed() >= run_time {
                return Ok(());
            }
        }
    }
}
