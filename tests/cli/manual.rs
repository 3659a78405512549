//! Runs the `console` blocks of the README and the manual, and compares what they show.

use std::path::Path;
use std::{env, fs};

use crate::support::{BINARY, User, root, run};

#[test]
fn every_console_sample_does_what_it_shows() {
    let docs = root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut blocks = 0;
    for page in docs.chain([root().join("README.md")]) {
        if page.extension().is_some_and(|extension| extension == "md") {
            for rest in fs::read_to_string(&page).unwrap().split("```console\n").skip(1) {
                check_block(&page, rest.split_once("```").unwrap().0);
                blocks += 1;
            }
        }
    }
    assert!(blocks > 0, "the manual has no console sample");
}

/// A block's commands share a state folder and a working folder.
fn check_block(page: &Path, block: &str) {
    let (user, folder) = (User::new(), tempfile::tempdir().unwrap());
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let path = format!("{binaries}:{}", env::var("PATH").unwrap());
    assert!(block.starts_with("$ "), "{page:?}: a console block starts with `$ `");
    for step in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        assert!(command.contains("snowmint "), "{page:?}: `{command}` belongs in an `sh` block");
        let mut shell = user.program("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]);
        let ran = run(shell.env("PATH", &path).current_dir(&folder));

        let context = format!("{page:?}: `{command}` printed:\n{}", ran.stdout);
        let is_error = |line: &str| line.starts_with("snowmint: ") && !line.contains(" warning: ");
        assert_eq!(ran.status != Some(0), shown.lines().any(is_error), "{context}");
        let varies = command.contains("snowmint new") || command.contains("snowmint leases");
        assert!(shown.is_empty() || matches(shown, &ran.stdout, varies), "{context}");
    }
}

/// `…` stands for the rest of a line. Where the output `varies`, so do its numbers and IDs.
pub fn matches(shown: &str, printed: &str, varies: bool) -> bool {
    let shape = |line: &str| if varies { without_numbers(line) } else { line.to_owned() };
    shown.lines().count() == printed.lines().count()
        && shown.lines().zip(printed.lines()).all(|(shown, printed)| match shown.split_once('…') {
            Some((start, _)) => shape(printed).starts_with(&shape(start)),
            None => shape(printed) == shape(shown),
        })
}

fn without_numbers(line: &str) -> String {
    let is_number = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit()) || word.chars().all(|c| c.is_ascii_hexdigit())
    };
    let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| if is_number(word) { "#" } else { word }).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_sample_that_shows_other_output_is_noticed() {
    assert!(matches("7 worker=3 …", "812 worker=40 sequence=0", true));
    assert!(!matches("7 worker=3", "812 worker=40", false));
    assert!(!matches("7 worker=3", "7 machine=3", true));
    assert!(!matches("7", "7\n8", true));
}
