//! The privileges that the manual asks for. The tests' users get these and no more.

use anyhow::{Context, Result, ensure};

fn page() -> Result<String> {
    Ok(std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/stores.md"))?)
}

/// The SQL for a role that may not create tables.
pub fn manual_sql() -> Result<String> {
    let page = page()?;
    let block = page.split("```sql\n").nth(1).and_then(|rest| rest.split("```").next());
    Ok(block.context("docs/stores.md has no SQL")?.to_owned())
}

/// The arguments on each line that calls `program`. None has a space in it.
pub(crate) fn calls_of(program: &str) -> Result<Vec<Vec<String>>> {
    let page = page()?;
    let lines = page.lines().filter_map(|line| line.strip_prefix(program)?.strip_prefix(' '));
    let words = |line: &str| line.split(' ').map(|word| word.replace('\'', "")).collect();
    let calls: Vec<_> = lines.map(words).collect();
    ensure!(!calls.is_empty(), "docs/stores.md does not call {program}");
    Ok(calls)
}
