//! Clocks, where JavaScript is the host. Nothing is touched before the first call.

use std::time::Duration;

use wasm_bindgen::prelude::wasm_bindgen;

/// About as many clock readings as fit into a millisecond.
const READS_PER_MS: u64 = 10_000;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Date, js_name = now)]
    fn date_now() -> f64;

    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn performance_now() -> f64;
}

#[inline]
pub(crate) fn wall_ms() -> u64 {
    date_now() as u64
}

pub(crate) fn wall() -> Duration {
    Duration::from_millis(wall_ms())
}

pub(crate) fn monotonic() -> Duration {
    Duration::from_micros((performance_now() * 1000.0) as u64)
}

/// Spins, since a page's thread may not block. Some hosts freeze their clocks while code runs,
/// so a count bounds it too.
pub(crate) fn sleep(duration: Duration) {
    let ms = duration.as_millis() as u64;
    let until_ms = wall_ms() + ms;
    for _ in 0..ms * READS_PER_MS {
        if wall_ms() >= until_ms {
            break;
        }
    }
}

pub(crate) type Thread = std::thread::JoinHandle<()>;

pub(crate) fn spawn_without_signals(_: impl FnOnce() + Send + 'static) -> std::io::Result<Thread> {
    Err(std::io::ErrorKind::Unsupported.into())
}
