//! The generator's options as flags. Values go to the core as text, and it checks them.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use snowmint::host::{self, Naming, Value};
use snowmint::{Builder, Layout, Snowflake};

use crate::variables;

/// The value name of an option that is switched on by its bare flag.
const SWITCH: &str = "BOOL";

/// Each option's name in the core, the name of its value, and its help.
const OPTIONS: &[(&str, &str, &str)] = &[
    ("leaser", "LEASER", "Where workers come from: local, file:///dir, fixed:N or a store's URL"),
    ("layout", "LAYOUT", "A preset or a spec string; see `snowmint layout --help`"),
    ("namespace", "NAME", "The pool within the store"),
    ("workers", "SET", "The workers that may be leased, such as 0-31,40"),
    ("datacenter", "N", "Lease only the workers of this datacenter"),
    ("after_id", "ID", "The greatest existing ID; fail unless new IDs are above it"),
    ("lease_ttl_ms", "MS", "How far ahead a lease reaches"),
    ("permanent", SWITCH, "Lease until the layout's end"),
    ("acquire_timeout_ms", "MS", "How long to wait for a free worker"),
    ("lazy", SWITCH, "Lease on the first ID"),
    ("max_clock_step_ms", "MS", "The largest step back of the clock that is absorbed"),
    ("max_clock_skew_ms", "MS", "How far the clock may be from the store's; 0 for no limit"),
    ("random_sequence_start", SWITCH, "Start a quiet tick at a random sequence"),
    ("token", "TOKEN", "The leaser's secret; prefer the variable, as arguments show in `ps`"),
];

pub const DEFAULT_LEASER: &str = "local";

pub fn names() -> impl Iterator<Item = &'static str> {
    OPTIONS.iter().map(|&(name, ..)| name)
}

/// Reads a count or a worker, with a plainer complaint than the standard library's.
pub fn whole_number(text: &str) -> Result<u64, &'static str> {
    text.trim().parse().map_err(|_| "use a whole number from 0 up, in plain digits")
}

/// The generator options that were given, by flag or by variable.
pub struct GeneratorOptions(Vec<Given>);

struct Given {
    name: &'static str,
    text: String,
    by_flag: bool,
}

impl GeneratorOptions {
    pub fn open(&self) -> snowmint::Result<Snowflake> {
        let mut builder = Builder::default();
        let mut leaser = DEFAULT_LEASER;
        for Given { name, text, .. } in &self.0 {
            match *name {
                "leaser" => leaser = text,
                _ => host::set_option(&mut builder, name, Value::Text(text), Naming::Snake)?,
            }
        }
        builder.open(leaser)
    }

    /// The first option that was given on the command line, without its dashes.
    pub fn first_flag(&self) -> Option<String> {
        self.0.iter().find(|given| given.by_flag).map(|given| flag_name(given.name))
    }
}

/// The `--layout` flag of a command that opens no generator.
#[derive(Args)]
pub struct LayoutOption {
    /// A preset or a spec string; see `snowmint layout --help`
    #[arg(long, env = "SNOWMINT_LAYOUT", hide_env_values = true, default_value = "default")]
    layout: String,
}

impl LayoutOption {
    pub fn parse(&self) -> snowmint::Result<Layout> {
        self.layout.parse()
    }
}

fn flag(&(name, value_name, help): &(&'static str, &'static str, &'static str)) -> Arg {
    let arg = Arg::new(name)
        .long(flag_name(name))
        .value_name(value_name)
        .help(help)
        .env(variables::name_for(name))
        // Help is pasted into bug reports, and a token or a leaser may hold a secret.
        .hide_env_values(true)
        .allow_negative_numbers(true);
    match (name, value_name) {
        ("leaser", _) => arg.default_value(DEFAULT_LEASER),
        (_, SWITCH) => arg.num_args(0..=1).require_equals(true).default_missing_value("true"),
        _ => arg,
    }
}

fn flag_name(option: &str) -> String {
    option.replace('_', "-")
}

impl Args for GeneratorOptions {
    fn augment_args(command: Command) -> Command {
        let flags = OPTIONS.iter().map(flag);
        command.next_help_heading("Generator options, for sortable IDs").args(flags)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for GeneratorOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = names().filter_map(|name| {
            let text = matches.get_one::<String>(name)?.clone();
            let by_flag = matches.value_source(name) == Some(ValueSource::CommandLine);
            Some(Given { name, text, by_flag })
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
