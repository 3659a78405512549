//! What a seed is made of: the system's secure randomness, and its finest clocks.

/// The `getrandom` crate keeps `/dev/urandom` open in a static program. Once a daemon has closed
/// that descriptor and reused its number, seeds would come from the daemon's own file.
#[cfg(target_os = "linux")]
pub(crate) fn fill(mut bytes: &mut [u8]) -> Option<()> {
    use std::io::{Error, ErrorKind, Read};

    while !bytes.is_empty() {
        // SAFETY: the kernel writes at most `bytes.len()` bytes, to memory that we may write.
        let count =
            unsafe { libc::syscall(libc::SYS_getrandom, bytes.as_mut_ptr(), bytes.len(), 0) };
        match usize::try_from(count) {
            Ok(count @ 1..) => bytes = &mut bytes[count..],
            Err(_) if Error::last_os_error().kind() == ErrorKind::Interrupted => {}
            // An old kernel, or a sandbox.
            _ => return std::fs::File::open("/dev/urandom").ok()?.read_exact(bytes).ok(),
        }
    }
    Some(())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn fill(bytes: &mut [u8]) -> Option<()> {
    getrandom::fill(bytes).ok()
}

/// The clocks with all their digits, as bits that are not a time.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn fine_time() -> u64 {
    let [wall_ns, monotonic_ns] =
        [super::wall(), super::monotonic()].map(|it| it.as_nanos() as u64);
    wall_ns ^ monotonic_ns.rotate_left(32)
}

#[cfg(target_family = "wasm")]
pub(crate) fn fine_time() -> u64 {
    use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

    #[wasm_bindgen]
    extern "C" {
        // A runtime without `performance` can still make UUIDs.
        #[wasm_bindgen(js_namespace = performance, js_name = now, catch)]
        fn fine_ms() -> Result<f64, JsValue>;
    }
    super::wall_ms().rotate_left(32) ^ fine_ms().map_or(0, f64::to_bits)
}
