//! The options of generators and counters as flags. Values go to the core as text, and it checks them.

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use snowmint::binding::{self, Naming, Value};
use snowmint::store::Pool;
use snowmint::{BlocksBuilder, Builder, Code, Error, Layout};

use crate::variables;

/// The value name of an option that is switched on by its bare flag.
const SWITCH: &str = "BOOL";

/// Each option's name in the core, the name of its value, and its help.
const OPTIONS: &[(&str, &str, &str)] = &[
    ("leaser", "LEASER", "Where workers come from: local, file:///dir, fixed:N or a URL"),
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
    ("max_ahead_ms", "MS", "How far an ID's time may run ahead of the clock, to avoid waiting"),
    ("random_sequence_start", SWITCH, "Start a quiet tick at a random sequence"),
    ("token", "TOKEN", "The secret of nodes; prefer the variable, as arguments show in `ps`"),
];

const COUNTER_OPTIONS: &[(&str, &str, &str)] = &[
    ("block_size", "N", "How many numbers to reserve at a time"),
    ("start", "N", "The counter's first number, which it remembers"),
    ("step", "N", "The distance between numbers, which it remembers"),
];

/// Unlike the other options, its flag may be repeated.
pub const COUNTER_STORE: &str = "counter_store";

pub const DEFAULT_LEASER: &str = "local";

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
    pub fn leaser(&self) -> &str {
        self.text("leaser").unwrap_or(DEFAULT_LEASER)
    }

    /// The value of the option `name`, if a flag or a variable gave one.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|given| given.name == name).map(|given| given.text.as_str())
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.0.iter().any(|given| given.name == name && given.by_flag)
    }

    pub fn builder(&self) -> snowmint::Result<Builder> {
        let mut builder = Builder::default();
        for Given { name, text, .. } in self.among(binding::OPTIONS) {
            binding::set_option(&mut builder, name, Value::Text(text), Naming::Snake)?;
        }
        Ok(builder)
    }

    /// The options of counters. `builder` holds the defaults.
    pub fn counter_builder(&self, mut builder: BlocksBuilder) -> snowmint::Result<BlocksBuilder> {
        for Given { name, text, .. } in self.among(binding::blocks::OPTIONS) {
            binding::blocks::set_option(&mut builder, name, Value::Text(text), Naming::Snake)?;
        }
        Ok(builder)
    }

    /// Where counters are kept.
    pub fn counter_stores(&self) -> Vec<&str> {
        let stores: Vec<_> = self.among(&[COUNTER_STORE]).map(|given| &*given.text).collect();
        if stores.is_empty() { vec![self.leaser()] } else { stores }
    }

    /// Refuses a flag that is not among `usable`, since it has no effect on `what`. Variables are
    /// let through: they are set once, for every command.
    pub fn allow_only(&self, usable: &[&[&str]], what: &str) -> snowmint::Result<()> {
        let is_usable = |name| usable.iter().any(|names| names.contains(&name));
        let Some(idle) = self.0.iter().find(|given| given.by_flag && !is_usable(given.name)) else {
            return Ok(());
        };
        let message = format!("--{} has no effect on {what}; drop it", flag_name(idle.name));
        Err(Error::new(Code::InvalidArgument, message))
    }

    fn among(&self, names: &[&str]) -> impl Iterator<Item = &Given> {
        self.0.iter().filter(move |given| names.contains(&given.name))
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

/// The `--leaser` flag of an operator's command.
#[derive(Args)]
pub struct StoreOption {
    /// The store: local, file:///dir, or an etcd, postgres, redis or zookeeper URL
    #[arg(long, env = "SNOWMINT_LEASER", hide_env_values = true, default_value = DEFAULT_LEASER)]
    pub leaser: String,
}

/// The flags that choose the pool of an operator's command.
#[derive(Args)]
pub struct PoolOptions {
    #[command(flatten)]
    store: StoreOption,
    /// The pool within the store
    #[arg(long, value_name = "NAME", default_value = "default")]
    #[arg(env = "SNOWMINT_NAMESPACE", hide_env_values = true)]
    namespace: String,
}

impl PoolOptions {
    pub fn open(&self) -> snowmint::Result<Pool> {
        Pool::open(&self.store.leaser, &self.namespace)
    }

    /// The same namespace in each of `stores`, or else in the leaser's.
    pub fn open_each(&self, stores: &CounterStores) -> snowmint::Result<Vec<Pool>> {
        if stores.0.is_empty() {
            return Ok(vec![self.open()?]);
        }
        stores.0.iter().map(|store| Pool::open(store, &self.namespace)).collect()
    }

    /// Most often the user is looking in the wrong place, so this says where we looked.
    pub fn warn_of_none(&self, pool: &Pool, what: &str) {
        log::warn!("namespace {:?} of {} has no {what}", self.namespace, pool.describe());
    }
}

/// The `--counter-store` flags.
pub struct CounterStores(Vec<String>);

impl Args for CounterStores {
    fn augment_args(command: Command) -> Command {
        let help = "A store for counters, in place of the leaser; repeat it for several that take \
                    turns, or put spaces between them in the variable";
        command.arg(flag(&(COUNTER_STORE, "URL", help)).action(ArgAction::Append))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for CounterStores {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = matches.get_many::<String>(COUNTER_STORE).into_iter().flatten();
        Ok(Self(match matches.value_source(COUNTER_STORE) {
            // Not commas, which part the hosts of one store.
            Some(ValueSource::EnvVariable) => {
                given.flat_map(|list| list.split_whitespace()).map(String::from).collect()
            }
            _ => given.cloned().collect(),
        }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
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
        let command = command
            .next_help_heading("Generator options, for sortable IDs")
            .args(OPTIONS.iter().map(flag))
            .next_help_heading("Counter options, for sequential IDs")
            .args(COUNTER_OPTIONS.iter().map(flag));
        CounterStores::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for GeneratorOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = OPTIONS.iter().chain(COUNTER_OPTIONS).filter_map(|&(name, ..)| {
            let text = matches.get_one::<String>(name)?.clone();
            let by_flag = matches.value_source(name) == Some(ValueSource::CommandLine);
            Some(Given { name, text, by_flag })
        });
        let by_flag = matches.value_source(COUNTER_STORE) == Some(ValueSource::CommandLine);
        let stores = CounterStores::from_arg_matches(matches)?.0.into_iter();
        let stores = stores.map(|text| Given { name: COUNTER_STORE, text, by_flag });
        Ok(Self(given.chain(stores).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
