//! What a Linux binary asks of the system that it runs on.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};
use xtask::toolchain::zig::OLDEST_GLIBC;

/// The runtime that loads an extension defines these.
const FROM_THE_HOST: [&str; 3] = ["Py", "_Py", "napi_"];

/// The libgcc of RHEL 7, which has the oldest glibc. The wheels use its unwinder.
const OLDEST_LIBGCC: &str = "4.8.0";

pub fn check_fit_oldest_glibc(sh: &Shell, binary: &Path) -> Result<()> {
    let listing = cmd!(sh, "nm --dynamic --undefined-only {binary}").read()?;
    let lacking = lacking_in(OLDEST_GLIBC, &listing)?;
    ensure!(lacking.is_empty(), "glibc {OLDEST_GLIBC} lacks {lacking:?} for {}", binary.display());
    Ok(())
}

pub fn check_static(sh: &Shell, program: &Path) -> Result<()> {
    let headers = cmd!(sh, "readelf --program-headers --dynamic {program}").read()?;
    ensure!(!headers.contains("INTERP") && !headers.contains("NEEDED"), "it has:\n{headers}");
    Ok(())
}

/// A symbol without a version is one that the linker did not find in that glibc.
fn lacking_in<'a>(glibc: &str, listing: &'a str) -> Result<Vec<&'a str>> {
    let numbers = |version: &str| -> Option<Vec<u32>> {
        version.split('.').map(|number| number.parse().ok()).collect()
    };
    let is_up_to = |newest, version| numbers(version).is_some_and(|it| Some(it) <= numbers(newest));
    let fits = |symbol: &'a str| match symbol.split_once('@').and_then(|it| it.1.split_once('_')) {
        Some(("GLIBC", version)) => is_up_to(glibc, version),
        Some(("GCC", version)) => is_up_to(OLDEST_LIBGCC, version),
        _ => FROM_THE_HOST.iter().any(|start| symbol.starts_with(start)),
    };
    // The loader does without a weak symbol, but not without the version that it names.
    let needed = listing.lines().filter_map(|line| match line.trim_start().split_once(' ')? {
        ("w", symbol) if !symbol.contains('@') => None,
        (_, symbol) => Some(symbol),
    });
    let needed: Vec<_> = needed.collect();
    ensure!(!needed.is_empty(), "the binary uses nothing of glibc");
    Ok(needed.into_iter().filter(|symbol| !fits(symbol)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_symbol_and_one_that_was_not_found_are_lacking() {
        let listing =
            "  U free@GLIBC_2.2.5\n  U clock_gettime@GLIBC_2.17\n  U PyLong_Type\n  w gettid
            U pthread_create@GLIBC_2.34\n  w statx@GLIBC_2.28\n  U getrandom
            U _Unwind_Resume@GCC_3.0\n  U __divmodti4@GCC_7.0.0";
        let lacking =
            ["pthread_create@GLIBC_2.34", "statx@GLIBC_2.28", "getrandom", "__divmodti4@GCC_7.0.0"];
        assert_eq!(lacking_in("2.17", listing).unwrap(), lacking);
        assert!(lacking_in("2.17", "").is_err());
    }
}
