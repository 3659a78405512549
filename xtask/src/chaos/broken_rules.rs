//! Shows that the simulation can fail: it must find a duplicate in a scratch copy of the core,
//! whichever one rule is broken there.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::setup::{self, progress};
use crate::table;

const MOST_SEEDS: &str = "200000";

/// A file of `core/src`, text that is in it once, and what replaces that.
type Edit = (&'static str, &'static str, &'static str);

const ALGORITHM: &str = "store/algorithm.rs";
const RENEWAL: &str = "lease/renewal/mod.rs";
const COUNTER: &str = "store/counter.rs";

const BREAKS: &[(&str, &[Edit])] = &[
    (
        "1: an acquisition is no compare-and-swap",
        &[(
            ALGORITHM,
            "let seen = old.as_ref().map(|old| old.bytes.as_slice());",
            "let seen = self.visit.read(Name::Worker(worker))?; let seen = seen.as_deref();",
        )],
    ),
    (
        "1: a renewal or release ignores the holder",
        &[(ALGORITHM, "self.holders.contains(holder)", "!holder.is_empty()")],
    ),
    (
        "2: a renewal lowers reserved-until",
        &[(ALGORITHM, "record.reserved_until_ms.max(request.until_ms)", "request.until_ms")],
    ),
    (
        "2: a new span reaches into the old one",
        &[(ALGORITHM, "self.tick_start_ms.max(after_old_ms)", "after_old_ms.saturating_sub(50)")],
    ),
    (
        "3: a write that can be read counts as durable",
        &[(
            ALGORITHM,
            "match self.rewrite(worker)",
            "match self.visit.read(Name::Worker(worker)).map(|seen| seen
                .and_then(|seen| Record::decode(worker, &seen).ok())
                .filter(|seen| seen.holder == record.holder))",
        )],
    ),
    (
        "4: a release reads the last tick without a seal",
        &[
            (
                RENEWAL,
                "sequencer.seal();\n        self.is_closed = true;",
                "self.is_closed = true;",
            ),
            (RENEWAL, "last_ms = sequencer.seal()", "last_ms = sequencer.last_tick()"),
        ],
    ),
    (
        "5: a release forgets the last tick's end",
        &[(RENEWAL, "self.terms.layout.last_ms(tick));", "self.terms.layout.first_ms(tick) - 1);")],
    ),
    (
        "5: a release forgets the span's start",
        &[
            (RENEWAL, "last_ms.max(lease.not_before_ms)", "last_ms"),
            (ALGORITHM, ".max(record.span_start_ms)", ""),
        ],
    ),
    (
        "6: a release is no compare-and-swap",
        &[(
            ALGORITHM,
            "if visit.swap(Name::Worker(worker), Some(&seen), &changed.encode()?)? {",
            "let seen = match changed.holder {
                None => visit.read(Name::Worker(worker))?.unwrap_or(seen),
                Some(_) => seen,
            };
            if visit.swap(Name::Worker(worker), Some(&seen), &changed.encode()?)? {",
        )],
    ),
    (
        "10: a renewal keeps the holder's name",
        &[(ALGORITHM, "Some(next_holder.to_owned())", "record.holder.clone()")],
    ),
    (
        "10: a retry proposes the same name again",
        &[
            (
                "lease/holder.rs",
                "let name = new_holder()?;",
                "let name = self.names().pop().map_or_else(new_holder, Ok)?;",
            ),
            (ALGORITHM, "record.holder.as_deref() == Some(next_holder)", "false"),
        ],
    ),
    (
        "span: one tick past its end is stamped",
        &[("sequencer.rs", "if tick <= permit.last_tick", "if tick <= permit.last_tick + 1")],
    ),
    (
        "span: one tick before its start is stamped",
        &[(RENEWAL, "held.ticks.0.max(", "(held.ticks.0 - 1).max(")],
    ),
    (
        "counter: a block is used though its write failed",
        &[(COUNTER, "old.as_deref(), &new)?", "old.as_deref(), &new).unwrap_or(true)")],
    ),
];

pub fn run(sh: &Shell) -> Result<()> {
    let copy = setup::target().join("broken-rules");
    let files = cmd!(sh, "git ls-files --cached --others --exclude-standard").read()?;
    for file in files.lines().filter(|file| sh.path_exists(file)) {
        sh.write_file(copy.join(file), sh.read_binary_file(file)?)?;
    }
    let _in_copy = sh.push_dir(&copy);
    // Cargo would take the copy's builds for the real ones.
    let _apart = sh.push_env("CARGO_TARGET_DIR", copy.join("target"));

    let mut rows = Vec::new();
    for (rule, edits) in BREAKS {
        progress(&format!("breaking rule {rule}"));
        let outcome = with_edits(sh, &copy, edits, || first_failure(sh))?;
        progress(&outcome);
        rows.push([rule.to_string(), outcome]);
    }
    println!("\n{}", table::markdown(["broken rule", "the simulation"], &rows));
    let missed = rows.iter().filter(|[_, outcome]| !outcome.contains("duplicate")).count();
    ensure!(missed == 0, "the simulation found no duplicate for {missed} broken rules");
    Ok(())
}

fn with_edits<T>(
    sh: &Shell,
    copy: &Path,
    edits: &[Edit],
    run: impl Fn() -> Result<T>,
) -> Result<T> {
    let source = |root: &Path, file| root.join("core/src").join(file);
    for edit @ (file, ..) in edits {
        sh.write_file(source(copy, file), edited(&sh.read_file(source(copy, file))?, edit)?)?;
    }
    let outcome = run()?;
    for (file, ..) in edits {
        sh.write_file(source(copy, file), sh.read_file(source(setup::root(), file))?)?;
    }
    Ok(outcome)
}

fn edited(text: &str, (file, old, new): &Edit) -> Result<String> {
    ensure!(text.matches(old).count() == 1, "{file} must hold {old:?} once; update the edit");
    Ok(text.replace(old, new))
}

fn first_failure(sh: &Shell) -> Result<String> {
    let simulate = super::simulate(sh).env("SNOWMINT_SEEDS", MOST_SEEDS);
    let ran = simulate.env_remove("SNOWMINT_SEED").ignore_status().quiet().output()?;
    if ran.status.success() {
        return Ok(format!("found nothing in {MOST_SEEDS} seeds"));
    }
    let output = String::from_utf8_lossy(&ran.stderr);
    let failure = output.lines().find(|line| line.starts_with("seed "));
    Ok(failure.with_context(|| format!("the simulation did not run:\n{output}"))?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_still_fits_the_core() {
        for edit @ (file, ..) in BREAKS.iter().flat_map(|(_, edits)| *edits) {
            let text = std::fs::read_to_string(setup::root().join("core/src").join(file)).unwrap();
            assert_ne!(edited(&text, edit).unwrap(), text);
        }
    }
}
