//! `snowmint pool`: moves a pool to another store, or within PostgreSQL.

use std::io::{self, Read, Write};

use clap::Subcommand;
use encoding_rs_io::DecodeReaderBytesBuilder;
use snowmint::store::{self, Export, Imported, Relocated};

use crate::options::{PoolOptions, StoreOption};
use crate::report::{Failure, Outcome};

#[derive(Subcommand)]
pub enum Pool {
    /// Print every record of a namespace
    Export(PoolOptions),
    /// Read an export from standard input, and raise this store's records to cover it
    Import {
        #[command(flatten)]
        store: StoreOption,
        /// The pool within the store [default: the one that was exported]
        #[arg(long, value_name = "NAME", env = "SNOWMINT_NAMESPACE", hide_env_values = true)]
        namespace: Option<String>,
    },
    /// Move a pool in PostgreSQL into the schema `snowmint`, where migration tools leave it alone
    Relocate(StoreOption),
}

impl Pool {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        match self {
            Self::Export(options) => export(options, out),
            Self::Import { store, namespace } => import(store, namespace.as_deref(), out),
            Self::Relocate(store) => relocate(store, out),
        }
    }
}

fn export(options: &PoolOptions, out: &mut impl Write) -> Outcome {
    let pool = options.open()?;
    let export = pool.export()?;
    if export.is_empty() {
        options.warn_of_none(&pool, "records");
    }
    Ok(write!(out, "{export}")?)
}

fn import(store: &StoreOption, namespace: Option<&str>, out: &mut impl Write) -> Outcome {
    // PowerShell's `>` saves UTF-16, with a byte-order mark.
    let input = DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin().lock());
    let mut bytes = Vec::new();
    input.take(Export::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Failure::Input)?;
    let export = Export::parse(&String::from_utf8_lossy(&bytes))?;

    let namespace = namespace.unwrap_or(export.namespace());
    let pool = store::Pool::open(&store.leaser, namespace)?;
    if namespace != export.namespace() {
        log::warn!(
            "the export is of namespace {:?}, and goes into {namespace:?}",
            export.namespace()
        );
    }
    let Imported { raised, unchanged, .. } = pool.import(&export)?;
    let place = format!("namespace {namespace:?} of {}", pool.describe());
    Ok(writeln!(out, "{raised} raised and {unchanged} unchanged in {place}")?)
}

fn relocate(store: &StoreOption, out: &mut impl Write) -> Outcome {
    // Any namespace will do, since they all move together.
    let pool = store::Pool::open(&store.leaser, "default")?;
    let outcome = match pool.relocate()? {
        Relocated::NoPool => "has no pool yet, so there is nothing to move",
        Relocated::InPlace => "already has its pool in the schema snowmint",
        Relocated::Moved => "now has its pool in the schema snowmint",
        Relocated::Merged => {
            log::warn!(
                "while there were two pools, IDs and counters' numbers may have repeated; restart \
                 every process of release 0.1.0 and every process that has a counter open, wait \
                 for `lease_ttl_ms`, and then check your columns"
            );
            "had two pools, and now has one in the schema snowmint"
        }
        _ => "has been relocated",
    };
    Ok(writeln!(out, "{} {outcome}", pool.describe())?)
}
