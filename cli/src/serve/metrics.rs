//! `/metrics`, in Prometheus's text format. No label holds a client's text.
//!
//! The crate prometheus-client (0.26) writes only OpenMetrics text, where the counter
//! `snowmint_ids_total` is declared as `snowmint_ids`. So either the media type and the declared
//! names would change, or scrapers would take every counter for untyped.

use std::fmt::{Display, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::StatusCode;
use snowmint::Stats;

use crate::series::Kind;

pub const MEDIA_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// The upper bounds of the latency buckets, in microseconds.
const BUCKETS: [u64; 12] =
    [50, 100, 250, 500, 1000, 2500, 5000, 10_000, 50_000, 250_000, 1_000_000, 5_000_000];

/// In the order of [`Kind`].
const TYPES: [&str; 5] = ["sortable", "uuid7", "opaque", "sequential", "typeid"];
const OUTCOMES: [&str; 3] = ["2xx", "4xx", "5xx"];

/// In the order of [`RouteLabel`].
const ROUTE_LABELS: [&str; 4] = ["mint", "decode", "leases", "other"];

/// Routes that are counted together.
#[derive(Clone, Copy)]
pub enum RouteLabel {
    Mint,
    Decode,
    Leases,
    Other,
}

#[derive(Default)]
pub struct Metrics {
    ids: [AtomicU64; TYPES.len()],
    requests: [Requests; ROUTE_LABELS.len()],
    connections: AtomicU64,
}

#[derive(Default)]
struct Requests {
    by_outcome: [AtomicU64; OUTCOMES.len()],
    /// Each request is in one bucket. The last has no bound.
    by_latency: [AtomicU64; BUCKETS.len() + 1],
    micros: AtomicU64,
}

/// Counts a connection until it is dropped.
pub struct GaugeGuard<'a>(&'a AtomicU64);

impl Drop for GaugeGuard<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Metrics {
    pub fn count_connection(&self) -> GaugeGuard<'_> {
        self.connections.fetch_add(1, Relaxed);
        GaugeGuard(&self.connections)
    }

    pub fn count_ids(&self, kind: Kind, count: usize) {
        self.ids[kind as usize].fetch_add(count as u64, Relaxed);
    }

    pub fn count_request(&self, label: RouteLabel, status: StatusCode, took: Duration) {
        let (requests, micros) = (&self.requests[label as usize], took.as_micros() as u64);
        let outcome =
            usize::from(status.is_client_error()) + 2 * usize::from(status.is_server_error());
        requests.by_outcome[outcome].fetch_add(1, Relaxed);
        requests.by_latency[BUCKETS.partition_point(|most| *most < micros)].fetch_add(1, Relaxed);
        requests.micros.fetch_add(micros, Relaxed);
    }

    pub fn report(&self, stats: &Stats) -> String {
        let mut page = Page::default();
        page.begin("ids_total", "counter", "IDs handed out.");
        for (kind, count) in TYPES.iter().zip(&self.ids) {
            page.sample(format_args!(r#"{{type="{kind}"}}"#), count.load(Relaxed));
        }
        page.add_generator(stats);
        page.begin("connections", "gauge", "Open connections.");
        page.sample("", self.connections.load(Relaxed));
        page.begin("requests_total", "counter", "Requests answered.");
        for (route, requests) in ROUTE_LABELS.iter().zip(&self.requests) {
            for (status, count) in OUTCOMES.iter().zip(&requests.by_outcome) {
                let count = count.load(Relaxed);
                page.sample(format_args!(r#"{{route="{route}",status="{status}"}}"#), count);
            }
        }
        page.begin("request_duration_seconds", "histogram", "From a request's head to its answer.");
        for (route, requests) in ROUTE_LABELS.iter().zip(&self.requests) {
            page.add_latencies(route, requests);
        }
        page.text
    }
}

#[derive(Default)]
struct Page {
    text: String,
    /// The metric that samples are added to.
    name: &'static str,
}

impl Page {
    fn begin(&mut self, name: &'static str, kind: &str, help: &str) {
        self.name = name;
        let _ = writeln!(self.text, "# HELP snowmint_{name} {help}\n# TYPE snowmint_{name} {kind}");
    }

    fn sample(&mut self, suffix: impl Display, value: impl Display) {
        let _ = writeln!(self.text, "snowmint_{}{suffix} {value}", self.name);
    }

    fn add_generator(&mut self, stats: &Stats) {
        let counters = [
            ("sequence_waits_total", stats.sequence_waits, "Times that a tick was found full."),
            ("clock_steps_total", stats.clock_steps, "Steps back of the clock that were absorbed."),
            ("clock_errors_total", stats.clock_errors, "Calls that failed on a step back."),
            ("renewals_total", stats.renewals, "Renewals of the node's own lease."),
            (
                "renewal_failures_total",
                stats.renewal_failures,
                "Renewals that failed or were lost.",
            ),
        ];
        let seconds = |ms: u64| ms as f64 / 1e3;
        let gauges = [
            ("ready", f64::from(stats.healthy), "1 while a sortable ID can be minted."),
            ("worker", stats.worker.map_or(-1.0, |it| it as f64), "The leased worker, or -1."),
            ("lease_remaining_seconds", seconds(stats.lease_remaining_ms), "Left in the span."),
            ("layout_remaining_seconds", seconds(stats.layout_remaining_ms), "Left in the layout."),
            (
                "ahead_seconds",
                seconds(stats.ahead_ms),
                "How far the last ID is ahead of the clock.",
            ),
        ];
        for (name, count, help) in counters {
            self.begin(name, "counter", help);
            self.sample("", count);
        }
        for (name, value, help) in gauges {
            self.begin(name, "gauge", help);
            self.sample("", value);
        }
    }

    fn add_latencies(&mut self, route: &str, requests: &Requests) {
        let seconds = |micros: u64| micros as f64 / 1e6;
        let bounds = BUCKETS.iter().map(|most| seconds(*most).to_string()).chain(["+Inf".into()]);
        let mut total = 0;
        for (bound, count) in bounds.zip(&requests.by_latency) {
            total += count.load(Relaxed);
            self.sample(format_args!(r#"_bucket{{route="{route}",le="{bound}"}}"#), total);
        }
        let sum = seconds(requests.micros.load(Relaxed));
        self.sample(format_args!(r#"_sum{{route="{route}"}}"#), sum);
        self.sample(format_args!(r#"_count{{route="{route}"}}"#), total);
    }
}
