//! The manual's samples. The tests' users get the privileges that it asks for, and no more.

use anyhow::{Context, Result, ensure};

fn page(name: &str) -> Result<String> {
    Ok(std::fs::read_to_string(format!("{}/../docs/{name}.md", env!("CARGO_MANIFEST_DIR")))?)
}

/// The first SQL sample of a page.
pub fn manual_sql(name: &str) -> Result<String> {
    let page = page(name)?;
    let block = page.split("```sql\n").nth(1).and_then(|rest| rest.split("```").next());
    Ok(block.with_context(|| format!("docs/{name}.md has no SQL"))?.to_owned())
}

/// The arguments on each line that calls `program`. None has a space in it.
pub(crate) fn calls_of(program: &str) -> Result<Vec<Vec<String>>> {
    let page = page("stores")?;
    let lines = page.lines().filter_map(|line| line.strip_prefix(program)?.strip_prefix(' '));
    let words = |line: &str| line.split(' ').map(|word| word.replace('\'', "")).collect();
    let calls: Vec<_> = lines.map(words).collect();
    ensure!(!calls.is_empty(), "docs/stores.md does not call {program}");
    Ok(calls)
}
