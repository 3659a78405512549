//! The x86-64 cycle counter.

use std::arch::x86_64::{__cpuid, _rdtsc};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

#[inline]
pub(crate) fn now() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    unsafe { _rdtsc() }
}

/// Whether the counter runs at one rate, on every core and in every power state.
pub(crate) fn is_steady() -> bool {
    const UNKNOWN: u8 = 2;
    // Not a `OnceLock`, which a fork in the middle would leave locked.
    static STEADY: AtomicU8 = AtomicU8::new(UNKNOWN);
    if STEADY.load(Relaxed) == UNKNOWN {
        STEADY.store((is_invariant() && kernel_agrees()).into(), Relaxed);
    }
    STEADY.load(Relaxed) == 1
}

#[allow(unused_unsafe, reason = "`__cpuid` is unsafe only in older compilers")]
fn is_invariant() -> bool {
    const POWER_LEAF: u32 = 0x8000_0007;
    // SAFETY: every x86-64 processor has the instruction, and the leaf is checked before use.
    unsafe { __cpuid(0x8000_0000).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & 1 << 8 != 0 }
}

/// Linux stops offering the counter as a clock when it sees cores disagree.
fn kernel_agrees() -> bool {
    const SOURCES: &str = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
    let has_counter = |sources: String| sources.split_whitespace().any(|source| source == "tsc");
    !cfg!(target_os = "linux") || std::fs::read_to_string(SOURCES).map_or(true, has_counter)
}
