//! The `snowmint` command. It parses arguments and prints; every rule lives in the core.

mod backfill;
mod conversion;
mod counters;
mod decode;
mod doctor;
mod inputs;
mod layout;
mod leases;
mod lines;
mod log_line;
mod new;
mod options;
mod pasted;
mod pool;
mod progress;
mod public;
mod report;
mod series;
mod serve;
mod sql;
mod table;
mod times;
mod variables;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use clap_complete::Shell;

use crate::log_line::LogFormat;
use crate::report::Outcome;

/// What a pipe holds on Linux.
const PIPE_BYTES: usize = 64 * 1024;

/// Mint and inspect Snowflake IDs and UUIDs
#[derive(Parser)]
#[command(name = "snowmint", version, max_term_width = 100)]
enum Command {
    /// Mint IDs, one a line
    New(new::New),
    /// Show the fields of Snowflake IDs or UUIDv7s
    Decode(decode::Decode),
    /// Mint IDs for existing rows, from their times
    Backfill(backfill::Backfill),
    /// Show the least and the greatest Snowflake ID of an instant
    Bounds(layout::Bounds),
    /// Show a layout's fields and limits
    Layout(layout::Describe),
    /// Check a leaser and this machine before they serve
    Doctor(doctor::Doctor),
    /// Inspect or repair a pool of workers
    #[command(subcommand)]
    Leases(leases::Leases),
    /// Inspect or raise counters
    #[command(subcommand)]
    Counters(counters::Counters),
    /// Move a pool to another store, or within PostgreSQL
    #[command(subcommand)]
    Pool(pool::Pool),
    /// Mint inside PostgreSQL, as the default of a column
    #[command(subcommand)]
    Sql(sql::Sql),
    /// Turn IDs into public ones, which hide their time and number
    Encrypt(public::Keyed),
    /// Turn public IDs back
    Decrypt(public::Keyed),
    /// Reverse the bits of IDs, or undo that, for a store that partitions by key range
    Scatter(public::Ids),
    /// Serve IDs and leases over HTTP, and IDs over gRPC
    Serve(serve::Serve),
    /// Print a shell's completion script
    Completions {
        /// The shell that will read the script
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

fn main() -> ExitCode {
    report::show_warnings();
    let (command, variables) = match parse() {
        Ok(parsed) => parsed,
        Err(error) => return report::usage(&error),
    };
    if matches!(&command, Command::Serve(serve) if serve.log_format == LogFormat::Json) {
        report::log_as_json();
    }
    variables::warn_of_misspellings(&Command::command());
    let mut out = BufWriter::with_capacity(PIPE_BYTES, io::stdout().lock());
    let outcome = run(command, &mut out);
    let flushed = out.flush();
    report::finish(outcome.and_then(|()| Ok(flushed?)), &variables)
}

/// The command, and the variables that had a part in it.
fn parse() -> Result<(Command, Vec<String>), clap::Error> {
    let mut grammar = Command::command();
    let matches = grammar.try_get_matches_from_mut(std::env::args_os())?;
    Ok((Command::from_arg_matches(&matches)?, variables::in_effect(&grammar, &matches)))
}

fn run(command: Command, out: &mut impl Write) -> Outcome {
    match command {
        Command::New(new) => new.run(out),
        Command::Decode(decode) => decode.run(out),
        Command::Backfill(backfill) => backfill.run(out),
        Command::Bounds(bounds) => bounds.run(out),
        Command::Layout(describe) => describe.run(out),
        Command::Doctor(doctor) => doctor.run(out),
        Command::Leases(leases) => leases.run(out),
        Command::Counters(counters) => counters.run(out),
        Command::Pool(pool) => pool.run(out),
        Command::Sql(sql) => sql.run(out),
        Command::Encrypt(keyed) => keyed.run("encrypted", |key, id| key.encrypt(id), out),
        Command::Decrypt(keyed) => keyed.run("decrypted", |key, id| key.decrypt(id), out),
        Command::Scatter(ids) => ids.run("scattered", snowmint::scatter, out),
        Command::Serve(serve) => serve.run(out),
        Command::Completions { shell } => {
            // Buffered, because `generate` panics when a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "snowmint", &mut script);
            Ok(out.write_all(&script)?)
        }
    }
}
