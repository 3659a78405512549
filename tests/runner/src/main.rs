//! `cargo xtask test`, `ci`, `platforms`, `demo` and `chaos faults`.

use anyhow::{Result, bail, ensure};
use snowmint_test_runner::lanes::{self, Step};
use snowmint_test_runner::system::{demo, faults};
use snowmint_test_runner::tally::Tally;
use snowmint_test_runner::{rust, steps};
use xtask::setup;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    // SAFETY: no thread has been started.
    let sh = &unsafe { setup::start() }?;
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ci"] => test(&[steps::ci()]),
        ["test", "--quick"] => {
            let mut tally = Tally::default();
            rust::test_quickly(sh, &mut tally)?;
            tally.finish()
        }
        ["test", "--all", ref name @ ..] => test(&[steps::tests(name)?, steps::matrix(name)]),
        ["test", "--matrix", ref name @ ..] => test(&[steps::matrix(name)]),
        ["test", ref name @ ..] => test(&[steps::tests(name)?]),
        ["platforms", ref target @ ..] => test(&[steps::platforms(target)?]),
        ["demo"] => {
            demo::check_prerequisites()?;
            ensure!(!lanes::run(&steps::demo())?.has_failures(), "cannot build the demo");
            demo::run(sh)?;
            println!("These builds are not optimized. `cargo xtask bench` measures the real ones.");
            Ok(())
        }
        ["faults"] => faults::run(sh),
        [lanes::RUN_STEP, name] => lanes::run_here(sh, steps::named(name)),
        _ => bail!("`{}` is not a chore; `cargo xtask help` lists them", args.join(" ")),
    }
}

/// Runs one list of steps after the other, and prints their total.
fn test(lists: &[Vec<&Step>]) -> Result<()> {
    ensure!(lists.iter().any(|it| !it.is_empty()), "no such tests; `cargo xtask help` lists them");
    let mut tally = Tally::default();
    for steps in lists {
        tally.add(lanes::run(steps)?);
    }
    tally.finish()
}
