//! Stored leases, markers and counters, in a real folder and through the code that acts on them.

#![no_main]

use std::fs;

use snowmint::store::Pool;
use snowmint::{Blocks, Code, Snowflake};
use snowmint_fuzz::accepted;

const NOW_MS: u64 = 1_718_150_400_000;

const REFUSALS: &[Code] = &[
    Code::StoreCorrupt,
    Code::Unsupported,
    Code::LayoutMismatch,
    Code::NoFreeWorker,
    Code::InvalidArgument,
    Code::CounterExhausted,
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // A fuzzer cannot guess a checksum, so a body that has none gets the right one.
    let mut record = input.to_vec();
    let body = String::from_utf8_lossy(input);
    if !body.contains("crc32=") {
        record.extend(format!("crc32={:08x}\n", crc32fast::hash(input)).bytes());
    }
    // In memory where that can be, since each write waits for the disk.
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let (url, namespace) =
        (format!("file://{}", folder.path().display()), folder.path().join("ns-default"));
    fs::create_dir(&namespace).unwrap();
    let put = |name| fs::write(namespace.join(name), &record).unwrap();

    if body.contains("name=") {
        put("counter-tickets");
        count(&url);
    } else {
        put(if body.contains("layout=") { "marker" } else { "worker-1" });
        lease(&url);
    }
});

fn count(url: &str) {
    let open = || Blocks::builder().block_size(1).open(url, "tickets");
    let next = || accepted(open().and_then(|tickets| tickets.next_id()), REFUSALS);
    let (first, second) = (next(), next());
    assert!(second.is_none_or(|second| first.unwrap() < second && second <= i64::MAX as u64));
}

fn lease(url: &str) {
    let pool = Pool::open(url, "default").unwrap();
    let entries = accepted(pool.list(), REFUSALS);
    let builder = Snowflake::builder().workers("1").clock(|| NOW_MS).max_clock_skew_ms(0);
    if accepted(builder.acquire_timeout_ms(0).open(url), REFUSALS).is_some() {
        // Only a sound record that has expired gives its worker away.
        for entry in entries.unwrap() {
            assert!(entry.reserved_until.unwrap().as_ms() < NOW_MS);
        }
    }
    if accepted(pool.release(1, true), REFUSALS).is_some() {
        assert_eq!(pool.list().unwrap()[0].problem, None);
    }
}
