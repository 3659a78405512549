//! `snowmint.h` and `snowmint_r.h`, which are generated and committed.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use xshell::Shell;

use super::{binding, reentrant, work_folder};

pub fn committed() -> PathBuf {
    binding().join("include/snowmint.h")
}

pub fn committed_reentrant() -> PathBuf {
    binding().join("include/snowmint_r.h")
}

pub fn check_is_current(sh: &Shell) -> Result<()> {
    let config = cbindgen::Config::from_file(binding().join("cbindgen.toml"));
    let fresh = work_folder(sh)?.join("snowmint.h");
    cbindgen::Builder::new()
        .with_config(config.map_err(|problem| anyhow!(problem))?)
        .with_src(binding().join("src/lib.rs"))
        .generate()?
        .write_to_file(&fresh);
    let fresh_reentrant = fresh.with_file_name("snowmint_r.h");
    sh.write_file(&fresh_reentrant, reentrant::generate(&sh.read_file(&fresh)?)?)?;
    for (fresh, committed) in [(fresh, committed()), (fresh_reentrant, committed_reentrant())] {
        ensure!(
            sh.read_file(&committed).ok() == Some(sh.read_file(&fresh)?),
            "a header is stale; check that the interface only grew, then run: cp {} {}",
            fresh.display(),
            committed.display()
        );
    }
    Ok(())
}

/// The functions that a header declares, sorted.
pub fn functions(header: &str) -> Vec<&str> {
    let mut names: Vec<_> = header
        .lines()
        .filter(|line| line.starts_with(char::is_alphabetic) && !line.starts_with("typedef"))
        .filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next())
        .collect();
    names.sort_unstable();
    names
}
