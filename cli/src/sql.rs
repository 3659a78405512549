//! `snowmint sql`: functions that mint inside PostgreSQL.

use std::io::Write;

use clap::{Args, Subcommand};
use snowmint::Builder;
use snowmint::sql::{self, Installed, Target, Uninstalled};

use crate::options::{LayoutOption, whole_number};
use crate::report::Outcome;

#[derive(Subcommand)]
pub enum Sql {
    /// Print the functions as a script for a migration; it holds no worker
    Print {
        #[command(flatten)]
        layout: LayoutOption,
        #[command(flatten)]
        schema: SchemaOption,
    },
    /// Create the functions, and lease them a worker for good; safe to repeat
    Install {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        lease: LeaseOptions,
    },
    /// Release the worker, and drop the functions
    Uninstall(Place),
}

#[derive(Args)]
pub struct SchemaOption {
    /// The schema of the functions, without quotes
    #[arg(long, value_name = "NAME", default_value = "snowmint")]
    #[arg(env = "SNOWMINT_SCHEMA", hide_env_values = true)]
    schema: String,
}

#[derive(Args)]
pub struct Place {
    /// The database that mints, such as postgres://user@host/database
    #[arg(long, value_name = "URL", env = "SNOWMINT_DATABASE", hide_env_values = true)]
    database: String,
    /// The store of the pool that your applications use [default: the database]
    #[arg(long, env = "SNOWMINT_LEASER", hide_env_values = true)]
    leaser: Option<String>,
    #[command(flatten)]
    schema: SchemaOption,
}

#[derive(Args)]
pub struct LeaseOptions {
    #[command(flatten)]
    layout: LayoutOption,
    /// The pool within the store
    #[arg(long, value_name = "NAME", env = "SNOWMINT_NAMESPACE", hide_env_values = true)]
    namespace: Option<String>,
    /// The workers that may be leased, such as 5 or 0-31,40
    #[arg(long, value_name = "SET", allow_negative_numbers = true)]
    #[arg(env = "SNOWMINT_WORKERS", hide_env_values = true)]
    workers: Option<String>,
    /// How long to wait for a free worker
    #[arg(long, value_name = "MS", value_parser = whole_number)]
    #[arg(env = "SNOWMINT_ACQUIRE_TIMEOUT_MS", hide_env_values = true)]
    acquire_timeout_ms: Option<u64>,
    /// How far the clock may be from the store's; 0 for no limit
    #[arg(long, value_name = "MS", value_parser = whole_number)]
    #[arg(env = "SNOWMINT_MAX_CLOCK_SKEW_MS", hide_env_values = true)]
    max_clock_skew_ms: Option<u64>,
}

impl Sql {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        match self {
            Self::Print { layout, schema } => {
                Ok(write!(out, "{}", sql::script(layout.parse()?, &schema.schema)?)?)
            }
            Self::Install { place, lease } => install(&place.target(), lease.builder()?, out),
            Self::Uninstall(place) => uninstall(&place.target(), out),
        }
    }
}

impl Place {
    fn target(&self) -> Target<'_> {
        let leaser = self.leaser.as_ref().unwrap_or(&self.database);
        Target { database: &self.database, schema: &self.schema.schema, leaser }
    }
}

impl LeaseOptions {
    fn builder(&self) -> snowmint::Result<Builder> {
        let builder = Builder::default().layout(self.layout.parse()?);
        let builder = self.namespace.iter().fold(builder, Builder::namespace);
        let builder = self.workers.iter().fold(builder, Builder::workers);
        let builder =
            self.acquire_timeout_ms.into_iter().fold(builder, Builder::acquire_timeout_ms);
        Ok(self.max_clock_skew_ms.into_iter().fold(builder, Builder::max_clock_skew_ms))
    }
}

fn install(target: &Target<'_>, options: Builder, out: &mut impl Write) -> Outcome {
    let Installed { worker, is_new } = sql::install(target, options)?;
    let when = if is_new { "now" } else { "already" };
    Ok(writeln!(out, "the schema {:?} {when} mints with worker {worker}", target.schema)?)
}

fn uninstall(target: &Target<'_>, out: &mut impl Write) -> Outcome {
    let outcome = match sql::uninstall(target)? {
        Uninstalled::Nothing => "does not have the functions, so there is nothing to remove".into(),
        Uninstalled::Functions => "no longer has the functions, and held no worker".into(),
        Uninstalled::Worker(worker, free_after) => {
            format!("no longer has the functions, and worker {worker} is free after {free_after}")
        }
    };
    Ok(writeln!(out, "the schema {:?} {outcome}", target.schema)?)
}
