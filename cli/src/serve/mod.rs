//! `snowmint serve`: IDs and leases over HTTP. Nodes share a store, and never talk to each other.

mod blocks;
mod body;
mod connection;
mod cors;
mod counter_names;
mod generators;
mod id_list;
mod leases;
mod listener;
mod metrics;
mod mint_request;
mod response;
mod routes;
mod socket;
mod system;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use snowmint::binding::remote::{LeaseServer, Limits};
use snowmint::{Code, Error};

use self::cors::Origins;
use self::counter_names::CounterNames;
use self::generators::Generators;
use self::leases::Leases;
use self::metrics::Metrics;
use crate::new::AFTER_ID_SKIPS_COUNTERS;
use crate::options::{GeneratorOptions, whole_number};
use crate::report::{self, Failure, Outcome};

#[derive(Args)]
pub struct Serve {
    /// The address and port; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    #[arg(env = "SNOWMINT_LISTEN", hide_env_values = true)]
    listen: String,
    #[command(flatten)]
    counter: CounterNames,
    /// Let web pages of this origin call the node, or those of any with *; repeat it for more
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = cors::origin)]
    #[arg(env = "SNOWMINT_ALLOW_ORIGIN", hide_env_values = true)]
    allow_origin: Vec<String>,
    /// Drop a connection that takes this long to send a request or to read an answer
    #[arg(long, value_name = "MS", default_value_t = 10_000)]
    #[arg(env = "SNOWMINT_STALL_TIMEOUT_MS", hide_env_values = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    stall_timeout_ms: u32,
    #[command(flatten)]
    clients: ClientLimits,
    #[command(flatten)]
    options: GeneratorOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Limits of the lease routes, which --token turns on")]
struct ClientLimits {
    /// The workers that clients may lease [default: the node's own]
    #[arg(long, value_name = "SET", env = "SNOWMINT_CLIENT_WORKERS", hide_env_values = true)]
    #[arg(requires = "token")]
    client_workers: Option<String>,
    /// A namespace in which clients may lease; repeat it for more [default: the node's own]
    #[arg(long, value_name = "NAME", env = "SNOWMINT_CLIENT_NAMESPACE", hide_env_values = true)]
    #[arg(requires = "token")]
    client_namespace: Vec<String>,
    /// The longest span that a client is granted
    #[arg(long, value_name = "MS", default_value_t = 300_000, value_parser = whole_number)]
    #[arg(env = "SNOWMINT_CLIENT_TTL_MS", hide_env_values = true)]
    client_ttl_ms: u64,
}

/// What every connection shares.
struct Node {
    generators: Generators,
    leases: Leases,
    origins: Origins,
    metrics: Metrics,
    stall_timeout: Duration,
}

impl Serve {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        system::share_one_heap();
        let cannot_start = |cause| Failure::System(format!("cannot start the server: {cause}"));
        let runtime = tokio::runtime::Runtime::new().map_err(cannot_start)?;
        let context = runtime.enter();
        // Before the lease, so that a port in use costs no worker.
        let listener = listener::bind(&self.listen)?;
        let node = Arc::new(self.node()?);
        let stop = system::stop_signal().map_err(cannot_start)?;
        let address = listener.local_addr().map_err(cannot_start)?;
        // A supervisor may have closed the output, and that is no reason not to serve.
        let _ = writeln!(out, "listening on http://{address}").and_then(|()| out.flush());
        self.log_start(&node);

        // As a task, so that accepting needs no thread of its own.
        let served = runtime.block_on(tokio::spawn(listener::serve(listener, node.clone(), stop)));
        node.generators.close();
        drop(context);
        // A client's call may still wait for a store that is down.
        runtime.shutdown_background();
        Ok(served
            .map_err(|cause| Error::new(Code::Internal, format!("{cause}; please report it")))?)
    }

    /// Comes after the address, which stays the first line even where both streams go to one pipe.
    fn log_start(&self, node: &Node) {
        let namespace = self.options.text("namespace").unwrap_or("default");
        let (leaser, layout) =
            (node.generators.snowflake.stats().leaser, node.generators.snowflake.layout());
        let pool = format!("namespace {namespace:?} of {leaser}, with the layout {layout}");
        let _ = report::say("pool", pool);
        if !self.counter.is_empty() && self.options.text("after_id").is_some() {
            log::warn!("{AFTER_ID_SKIPS_COUNTERS}");
        }
    }

    fn node(&self) -> snowmint::Result<Node> {
        let limits = Limits {
            ttl_ms: self.clients.client_ttl_ms,
            workers: self.clients.client_workers.as_deref(),
            namespaces: &self.clients.client_namespace,
        };
        let lease_server =
            LeaseServer::open(&self.options.builder()?, self.options.leaser(), &limits)?;
        Ok(Node {
            generators: Generators::open(&self.options, &self.counter)?,
            leases: Leases::new(lease_server),
            origins: Origins::new(&self.allow_origin),
            metrics: Metrics::default(),
            stall_timeout: Duration::from_millis(self.stall_timeout_ms.into()),
        })
    }
}
