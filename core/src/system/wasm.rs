//! Clocks, as JavaScript gives them. Nothing is touched before the first call.

use std::time::Duration;

use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

/// About as many clock readings as fit into a millisecond.
const READS_PER_MS: u64 = 10_000;

/// The clock shows no fractions, so a sleep must look often to begin the next millisecond early.
const NAPS_PER_MS: u64 = 4;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Date, js_name = now)]
    fn date_now() -> f64;

    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn performance_now() -> f64;

    type SharedArrayBuffer;
    #[wasm_bindgen(constructor, catch)]
    fn new(bytes: u32) -> Result<SharedArrayBuffer, JsValue>;

    type Int32Array;
    #[wasm_bindgen(constructor)]
    fn new(buffer: &SharedArrayBuffer) -> Int32Array;

    #[wasm_bindgen(js_namespace = Atomics, js_name = wait, catch)]
    fn atomics_wait(array: &Int32Array, index: u32, value: i32, ms: f64) -> Result<(), JsValue>;
}

#[inline]
pub(crate) fn wall_ms() -> u64 {
    // The signed conversion is one instruction.
    (date_now() as i64).max(0).cast_unsigned()
}

pub(crate) fn wall() -> Duration {
    Duration::from_millis(wall_ms())
}

pub(crate) fn monotonic() -> Duration {
    Duration::from_micros((performance_now() * 1000.0) as u64)
}

/// Naps where the runtime allows it, and else spins: a page's own thread may not block. Some
/// runtimes freeze their clocks while code runs, so a count bounds it too.
pub(crate) fn sleep(duration: Duration) {
    thread_local! {
        static NEVER_WOKEN: Option<Int32Array> = SharedArrayBuffer::new(4)
            .map(|buffer| Int32Array::new(&buffer))
            .ok()
            .filter(|array| atomics_wait(array, 0, 0, 0.0).is_ok());
    }
    let ms = duration.as_millis() as u64;
    let until_ms = wall_ms() + ms;
    NEVER_WOKEN.with(|array| {
        let looks = ms * if array.is_some() { NAPS_PER_MS } else { READS_PER_MS };
        for _ in (0..looks).take_while(|_| wall_ms() < until_ms) {
            if let Some(array) = array {
                let _ = atomics_wait(array, 0, 0, 1.0 / NAPS_PER_MS as f64);
            }
        }
    });
}

pub(crate) type Thread = std::thread::JoinHandle<()>;

pub(crate) fn spawn_without_signals(_: impl FnOnce() + Send + 'static) -> std::io::Result<Thread> {
    Err(std::io::ErrorKind::Unsupported.into())
}
