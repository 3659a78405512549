//! What the runner does on Windows. Most suites signal processes, fork or start Unix servers, so
//! there it runs the rest, and names what it leaves out.

use anyhow::{Result, bail};
use xshell::Shell;

use crate::rust;
use crate::system::demo;
use crate::tally::Tally;

const LEFT_OUT: [&str; 3] = [
    "the suites of C, Python, JavaScript and the JVM",
    "the stores, the service behind nginx, and the faults",
    "the manual's samples, and the tests against the last release",
];

pub fn run(sh: &Shell, args: &[&str]) -> Result<()> {
    let mut tally = Tally::default();
    match args {
        ["demo"] => return demo::run(sh),
        ["test", "--quick"] | ["test", "rust"] => rust::test_quickly(sh, &mut tally)?,
        ["test"] => {
            LEFT_OUT.iter().for_each(|tests| tally.skip(tests, "they need Linux, as in WSL"));
            rust::test_quickly(sh, &mut tally)?;
            if tally.or_skip("demo", demo::check_prerequisites()).is_some() {
                tally.check("demo", demo::run(sh));
            }
        }
        _ => bail!(
            "`{}` needs Linux, as in WSL; on Windows, run `demo`, `test` or `test --quick`",
            args.join(" ")
        ),
    }
    tally.finish()
}
