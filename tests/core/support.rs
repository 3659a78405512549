use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use snowmint::store::Pool;
use snowmint::{BoxError, Builder, Clock, Code, Layout, Snowflake, SnowflakeId};

pub const T: u64 = 1_718_150_400_000;

#[derive(Clone)]
pub struct ManualClock(Arc<AtomicU64>);

impl ManualClock {
    pub fn at(ms: u64) -> Self {
        Self(Arc::new(ms.into()))
    }

    pub fn set(&self, ms: u64) {
        self.0.store(ms, SeqCst);
    }

    /// Options for a generator on this clock, which no store's clock is near.
    pub fn builder(&self) -> Builder {
        Snowflake::builder().clock(self.clone()).max_clock_skew_ms(0)
    }
}

impl Clock for ManualClock {
    fn now_ms(&self) -> Result<u64, BoxError> {
        Ok(self.0.load(SeqCst))
    }
}

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}

/// A `fixed:` leaser that no other test of this process has.
pub fn unused_fixed() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(500);
    format!("fixed:{}", NEXT.fetch_add(1, SeqCst))
}

pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.0.path().display())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join("ns-default").join(name)
    }
}

pub fn pool(folder: &Folder) -> Pool {
    Pool::open(&folder.url(), "default").unwrap()
}

pub fn states(folder: &Folder) -> Vec<(u64, &'static str)> {
    let entries = pool(folder).list().unwrap();
    entries.into_iter().map(|entry| (entry.worker, entry.state.as_str())).collect()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: snowmint::Result<T>, code: Code, mentions: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), code, "{error}");
    for mention in mentions {
        assert!(error.message().contains(mention), "{mention:?} is not in: {error}");
    }
}

#[track_caller]
pub fn assert_increasing<T: Ord + Debug>(items: &[T]) {
    assert_eq!(items.windows(2).find(|pair| pair[0] >= pair[1]), None);
}

#[track_caller]
pub fn assert_distinct<T: Ord + Debug>(mut items: Vec<T>) {
    items.sort_unstable();
    assert_increasing(&items);
}

/// Waits for what another thread does. The limit only ends a test that has failed.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
pub fn until(mut condition: impl FnMut() -> bool) {
    eventually(|| condition().then_some(()));
}

pub fn worker_of(id: impl Into<SnowflakeId>) -> u64 {
    Layout::default().decode(id).unwrap().worker
}

pub fn time_of(id: impl Into<SnowflakeId>) -> u64 {
    Layout::default().decode(id).unwrap().timestamp_ms
}
