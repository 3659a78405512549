//! Keeps the shared library that holds this code loaded.
//!
//! Hosts unload libraries: Node when a worker thread ends, and a JVM with a class loader. Our
//! threads and fork handlers would then run code that is gone. On Linux each of our libraries is
//! linked with `-z nodelete` instead, since a static program cannot call `dlopen`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// From this call on, the library stays until the process ends.
pub(crate) fn keep_loaded() {
    static IS_KEPT: AtomicBool = AtomicBool::new(false);
    // Threads that race here each ask the system, which is harmless.
    if !IS_KEPT.load(Relaxed) {
        pin_library_at((&raw const IS_KEPT).cast());
        IS_KEPT.store(true, Relaxed);
    }
}

#[cfg(windows)]
fn pin_library_at(address: *const u8) {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };

    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the address is only looked up, and the last pointer is to a local.
    unsafe { GetModuleHandleExW(flags, address.cast(), &mut std::ptr::null_mut()) };
}

#[cfg(target_vendor = "apple")]
fn pin_library_at(address: *const u8) {
    // SAFETY: all zeros is a valid `Dl_info`, and after a success it holds the library's path.
    // With `RTLD_NOLOAD` no code runs.
    unsafe {
        let mut library: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address.cast(), &mut library) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(library.dli_fname, flags);
        }
    }
}

#[cfg(not(any(windows, target_vendor = "apple")))]
fn pin_library_at(_: *const u8) {}
