use std::fmt::{Debug, Display};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use snowmint::store::{Pool, WorkerEntry};
use snowmint::{Builder, Code, Fields, Layout, Snowflake, SnowflakeId};
use snowmint_store_tests::{Kind, are_installed};

/// A part of every password that the tests use, and the same when it is percent-encoded.
pub const SECRET: &str = "s3cr3t";

/// The first span is 10 s. This far in, its renewal is due.
pub const RENEWAL_DUE_MS: u64 = 3_400;
pub const SPAN_OVER_MS: u64 = 11_000;

/// Runs `test` if the store is installed, with every log line kept.
pub fn on(kind: Kind, test: impl FnOnce(Kind)) {
    if log::set_logger(&LOG).is_ok() {
        log::set_max_level(log::LevelFilter::Trace);
    }
    if are_installed(kind.programs())
        && let Err(panic) = catch_unwind(AssertUnwindSafe(|| test(kind)))
    {
        let lines = LOG.0.lock().unwrap().clone();
        let warnings: Vec<_> = lines.iter().filter(|line| !line.starts_with("DEBUG")).collect();
        eprintln!("the last warnings, of all tests: {:#?}", warnings.rchunks(10).next());
        resume_unwind(panic);
    }
}

/// The lines of all tests.
pub static LOG: Log = Log(Mutex::new(Vec::new()));

pub struct Log(Mutex<Vec<String>>);

impl Log {
    pub fn count(&self, parts: &[&str]) -> usize {
        let lines = self.0.lock().unwrap();
        lines.iter().filter(|line| parts.iter().all(|part| line.contains(part))).count()
    }

    pub fn line_with(&self, parts: &[&str]) -> Option<String> {
        let lines = self.0.lock().unwrap();
        lines.iter().find(|line| parts.iter().all(|part| line.contains(part))).cloned()
    }
}

impl log::Log for Log {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        snowmint::binding::doctor::takes_log_record(record);
        self.0.lock().unwrap().push(format!("{} {}", record.level(), record.args()));
    }

    fn flush(&self) {}
}

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}

/// A generator on a clock that only the test moves, so that a slow machine cannot end its span.
/// It checks that its IDs increase.
pub struct Holder {
    pub ids: Snowflake,
    clock: Arc<AtomicU64>,
    last: Option<SnowflakeId>,
}

impl Holder {
    pub fn open(builder: Builder, url: impl Display) -> Self {
        let clock = Arc::new(AtomicU64::new(now_ms()));
        let shared = clock.clone();
        let builder = builder.clock(move || shared.load(SeqCst)).max_clock_skew_ms(0);
        // The default of network stores, for a folder too.
        let builder = builder.lease_ttl_ms(300_000);
        Self { ids: open(builder, url), clock, last: None }
    }

    pub fn now_ms(&self) -> u64 {
        self.clock.load(SeqCst)
    }

    pub fn advance(&self, ms: u64) {
        self.clock.fetch_add(ms, SeqCst);
    }

    /// An ID, which must come without a failure or a wait.
    #[track_caller]
    pub fn mint(&mut self) -> Fields {
        let id = self.ids.try_next_id().unwrap().expect("the call would have waited");
        assert!(self.last.replace(id) < Some(id));
        decode(id)
    }

    /// Goes on minting without a failure or a wait until `is_done`.
    #[track_caller]
    pub fn mint_until(&mut self, is_done: impl Fn(&snowmint::Stats) -> bool) {
        self.advance(1);
        until(|| {
            self.mint();
            is_done(&self.ids.stats())
        });
    }

    /// Lets a renewal fall due, and mints until it has succeeded.
    #[track_caller]
    pub fn renew(&mut self) {
        let before = self.ids.stats().renewals;
        self.advance(RENEWAL_DUE_MS);
        self.mint_until(|stats| stats.renewals > before);
    }

    /// The first ID once it has a span again.
    #[track_caller]
    pub fn recover(&mut self) -> Fields {
        until(|| {
            self.advance(POLL.as_millis() as u64);
            match self.ids.try_next_id() {
                Ok(id) => id.inspect(|id| assert!(self.last.replace(*id) < Some(*id))).is_some(),
                Err(error) if error.code() == Code::LeaseExpired => false,
                Err(error) => panic!("{error}"),
            }
        });
        decode(self.last.unwrap())
    }
}

/// Options for a test that must wait out a deadline.
pub fn impatient() -> Builder {
    Snowflake::builder().acquire_timeout_ms(3000)
}

#[track_caller]
pub fn open(builder: Builder, url: impl Display) -> Snowflake {
    builder.open(url.to_string()).unwrap()
}

/// Takes a lease, mints, and checks that the store saw the release.
#[track_caller]
pub fn assert_works(url: impl Display) {
    let ids = open(Snowflake::builder(), &url);
    let worker = decode(ids.next_id().unwrap()).worker;
    assert!(entry(&url, worker).holder.is_some());
    assert_no_secret(&format!("{ids:?} {:?}", ids.stats()));
    ids.close();
    assert_eq!(entry(&url, worker).holder, None);
}

#[track_caller]
pub fn assert_refused(builder: Builder, url: impl Display, code: Code, mentions: &[&str]) {
    assert_fails(builder.open(url.to_string()), code, mentions);
}

/// Letter case does not count in `mentions`.
#[track_caller]
pub fn assert_fails<T: Debug>(result: snowmint::Result<T>, code: Code, mentions: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), code, "{error}");
    for mention in mentions {
        let is_there = error.message().to_lowercase().contains(&mention.to_lowercase());
        assert!(is_there, "{mention:?} is not in: {error}");
    }
    assert_no_secret(&format!("{error} {error:?}"));
}

/// Nor in the log.
#[track_caller]
pub fn assert_no_secret(text: &str) {
    assert!(!text.contains(SECRET), "{text}");
    assert_eq!(LOG.line_with(&[SECRET]), None);
}

/// What `snowmint leases list` shows.
#[track_caller]
pub fn list(url: impl Display, namespace: &str) -> Vec<WorkerEntry> {
    Pool::open(&url.to_string(), namespace).unwrap().list().unwrap()
}

#[track_caller]
pub fn entry(url: impl Display, worker: u64) -> WorkerEntry {
    let found = list(url, "default").into_iter().find(|entry| entry.worker == worker);
    found.expect("the worker has no record")
}

pub fn reserved_until_ms(entry: &WorkerEntry) -> u64 {
    entry.reserved_until.unwrap().as_ms()
}

pub fn decode(id: impl Into<SnowflakeId>) -> Fields {
    Layout::default().decode(id).unwrap()
}

#[track_caller]
pub fn assert_distinct<T: Ord + Debug>(mut items: Vec<T>) {
    items.sort_unstable();
    assert_eq!(items.windows(2).find(|pair| pair[0] == pair[1]), None);
}

const POLL: Duration = Duration::from_millis(20);

/// Waits for what another thread does. The limit only ends a test that has failed, and allows
/// fewer tries than a tick has IDs.
#[track_caller]
pub fn until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(POLL);
    }
}

/// A stored document with its checksum.
pub fn sealed(body: &str) -> String {
    format!("{body}crc32={:08x}\n", crc32fast::hash(body.as_bytes()))
}
