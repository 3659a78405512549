//! What each chore of the runner does.

use anyhow::{Result, bail, ensure};
use xshell::Shell;

use crate::lanes::{self, Step};
use crate::system::{demo, faults};
use crate::tally::Tally;
use crate::{rust, steps};

pub fn run(sh: &Shell, args: &[&str]) -> Result<()> {
    match *args {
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
