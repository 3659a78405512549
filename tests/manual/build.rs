//! Lists every page that has a Rust sample, so that none can be forgotten.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let root = variable("CARGO_MANIFEST_DIR").join("../..");
    let mut pages = vec![PathBuf::from("README.md"), PathBuf::from("core/README.md")];
    for watched in pages.iter().map(PathBuf::as_path).chain([Path::new("docs")]) {
        println!("cargo::rerun-if-changed={}", root.join(watched).display());
    }
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(Path::new("docs").join(entry?.file_name()));
    }

    let mut modules = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let path = root.join(page);
        if fs::read_to_string(&path)?.contains("```rust") {
            let name = page.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            modules += &format!("#[doc = include_str!({path:?})]\nmod {name} {{}}\n");
        }
    }
    assert!(!modules.is_empty(), "no page of the manual has a Rust sample");

    // It needs a database, so `tests/sqlx.rs` calls it.
    let frameworks = fs::read_to_string(root.join("docs/frameworks.md"))?;
    let sample = frameworks.split("```").find_map(|block| block.strip_prefix("rust\n"));
    fs::write(variable("OUT_DIR").join("sqlx.rs"), sample.expect("the page has a Rust sample"))?;
    fs::write(variable("OUT_DIR").join("pages.rs"), modules)
}
