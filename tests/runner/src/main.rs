//! `cargo xtask test`, `ci`, `platforms`, `demo` and `chaos faults`.

use anyhow::Result;
use xtask::setup;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    // SAFETY: no thread has been started.
    let sh = &unsafe { setup::start() }?;
    snowmint_test_runner::run(sh, &Vec::from_iter(args.iter().map(String::as_str)))
}
