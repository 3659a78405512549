//! The `SNOWMINT_*` variables. Nobody sees them on the command line, so a mistake is pointed out.

use std::env;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

/// One that is further from every known name is another program's: Kubernetes sets
/// `SNOWMINT_PORT` and more for a service of our name.
const MOST_TYPOS: usize = 2;

pub fn name_for(option: &str) -> String {
    format!("SNOWMINT_{}", option.to_uppercase())
}

/// A misspelt leaser or namespace would select another pool in silence.
pub fn warn_of_misspellings(grammar: &Command) {
    let arguments = grammar.get_subcommands().flat_map(Command::get_arguments);
    let of_flags = arguments.filter_map(|arg| Some(arg.get_env()?.to_str()?.to_owned()));
    let known: Vec<_> = of_flags.chain(["key", "state_dir"].map(name_for)).collect();
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let capitals = name.to_uppercase();
        // Windows ignores the case of a variable's name.
        let as_read = if cfg!(windows) { &capitals } else { &name };
        if !capitals.starts_with(&name_for("")) || known.contains(as_read) {
            continue;
        }
        let typos = |known| (strsim::damerau_levenshtein(&capitals, known), known);
        if let Some((..=MOST_TYPOS, nearest)) = known.iter().map(String::as_str).map(typos).min() {
            log::warn!(
                "the variable {name} is unknown and has no effect; the nearest is {nearest}"
            );
        }
    }
}

/// The variables from which the command took a value.
pub fn in_effect(command: &Command, matches: &ArgMatches) -> Vec<String> {
    if let Some((name, matches)) = matches.subcommand() {
        return command.find_subcommand(name).map_or(Vec::new(), |inner| in_effect(inner, matches));
    }
    let with_variable = command.get_arguments().filter_map(|arg| Some((arg, arg.get_env()?)));
    with_variable
        .filter(|(arg, _)| {
            matches.value_source(arg.get_id().as_str()) == Some(ValueSource::EnvVariable)
        })
        .map(|(_, variable)| variable.to_string_lossy().into_owned())
        .collect()
}
