//! Leases, markers and counters on a real folder, against a reader and a writer that know only
//! `docs/stored-format.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use proptest::prelude::*;
use proptest::sample::Index;
use snowmint::store::Pool;
use snowmint::{Blocks, Code, Layout};

use crate::round_trips::{MAX_MS, seeded, shapes, within};
use crate::support::*;

const MAX_NUMBER: u64 = i64::MAX as u64;

/// Any text, and often some that looks like the format itself.
const TEXT: &str = "(?s)(.|\n|\r|%|%41|=|\nholder=|\ncrc32=){0,12}";
const NAME: &str = "([^\\p{Cc}]|[%=./A ]){1,20}";

pub fn document(kind: &str, fields: &[(&str, &dyn ToString)]) -> String {
    let mut text = format!("snowmint={kind}\nformat=1\n");
    for (key, value) in fields {
        text += &format!("{key}={}\n", utf8_percent_encode(&value.to_string(), NON_ALPHANUMERIC));
    }
    format!("{text}crc32={:08x}\n", crc32fast::hash(text.as_bytes()))
}

pub fn lease(worker: u64, holder: &str, until_ms: u64, label: &str) -> String {
    let fields: [(_, &dyn ToString); _] = [
        ("label", &label),
        ("worker", &worker),
        ("holder", &holder),
        ("span_start_ms", &0),
        ("written_at_ms", &0),
        ("reserved_until_ms", &until_ms),
    ];
    document("lease", &fields)
}

pub fn put(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.file("")).unwrap();
    fs::write(folder.file(name), bytes).unwrap();
}

fn read(path: &Path) -> BTreeMap<String, String> {
    let text = fs::read_to_string(path).unwrap();
    let (body, checksum) = text.split_at(text.len() - "crc32=00000000\n".len());
    assert_eq!(checksum, format!("crc32={:08x}\n", crc32fast::hash(body.as_bytes())));
    let field = |line: &str| {
        let (key, value) = line.split_once('=').unwrap();
        (key.to_owned(), percent_decode_str(value).decode_utf8().unwrap().into_owned())
    };
    body.lines().map(field).collect()
}

fn counter_file(folder: &Folder, name: &str) -> PathBuf {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    folder.file(&format!("counter-{}", name.bytes().map(escape).collect::<String>()))
}

/// `start`, `step`, and how many numbers are taken while one is left.
fn series() -> impl Strategy<Value = (u64, u64, u64)> {
    (within(0..=MAX_NUMBER), within(1..=MAX_NUMBER)).prop_flat_map(|(start, step)| {
        (Just(start), Just(step), within(0..=(MAX_NUMBER - start) / step))
    })
}

fn damaged(text: &str, at: Index, change: Option<u8>) -> Vec<u8> {
    let (mut bytes, at) = (text.as_bytes().to_vec(), at.index(text.len()));
    match change {
        Some(bits) => bytes[at] ^= bits,
        None => bytes.truncate(at),
    }
    bytes
}

proptest! {
    // Each case waits for the disk.
    #![proptest_config(seeded(100))]

    #[test]
    fn a_lease_is_read_as_it_was_written_and_written_as_it_was_read(
        worker in within(0..=MAX_MS),
        until_ms in within(0..=MAX_MS),
        holder in TEXT,
        label in TEXT,
    ) {
        let (folder, name) = (Folder::new(), format!("worker-{worker}"));
        put(&folder, &name, lease(worker, &holder, until_ms, &label));
        let pool = Pool::open(&folder.url(), "default").unwrap();
        let entry = pool.list().unwrap().remove(0);
        assert_eq!((entry.worker, entry.reserved_until.unwrap().as_ms()), (worker, until_ms));
        assert_eq!((entry.holder.unwrap_or_default(), entry.label.unwrap()), (holder, label.clone()));

        let released_ms = pool.release(worker, true).unwrap().reserved_until.as_ms();
        let stored = read(&folder.file(&name));
        assert_eq!([&stored["label"], &stored["holder"]], [&label, ""]);
        assert_eq!(stored["reserved_until_ms"], released_ms.to_string());
    }

    #[test]
    fn a_marker_keeps_its_layout_and_refuses_another(shape in shapes()) {
        // A clock takes no reading that looks like seconds, and a span needs room.
        prop_assume!(!(1_000_000_000..=10_000_000_000).contains(&shape.epoch_ms));
        let (folder, layout) = (Folder::new(), shape.layout());
        let open = |layout: Layout| {
            let ids = ManualClock::at(layout.epoch_ms()).builder().layout(layout);
            ids.acquire_timeout_ms(60_000).open(folder.url())
        };
        drop(open(layout).unwrap());
        assert_eq!(read(&folder.file("marker"))["layout"].parse::<Layout>().unwrap(), layout);
        assert_fails(open(Layout::default()), Code::LayoutMismatch, &[&format!("{layout}, not")]);
    }

    #[test]
    fn a_counter_goes_on_where_its_record_says(name in NAME, (start, step, taken) in series()) {
        let folder = Folder::new();
        let path = counter_file(&folder, &name);
        let fields: [(_, &dyn ToString); _] =
            [("name", &name), ("start", &start), ("step", &step), ("taken", &taken)];
        put(&folder, path.file_name().unwrap().to_str().unwrap(), document("counter", &fields));
        let builder = Blocks::builder().block_size(1).start(start).step(step);
        let tickets = builder.open(&folder.url(), &name).unwrap();
        assert_eq!(tickets.next_id().unwrap(), start + taken * step);

        let stored = read(&path);
        let numbers = ["start", "step", "taken"].map(|key| stored[key].parse::<u64>().unwrap());
        assert_eq!((&stored["name"], numbers), (&name, [start, step, taken + 1]));
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_record_with_a_changed_byte_or_without_its_end_is_never_believed(
        at in any::<Index>(),
        change in proptest::option::weighted(0.8, 1..=u8::MAX),
    ) {
        let folder = Folder::new();
        let pool = Pool::open(&folder.url(), "default").unwrap();
        put(&folder, "worker-7", damaged(&lease(7, "a", T, "web:1"), at, change));
        assert_eq!(pool.list().unwrap()[0].state.as_str(), "corrupt");

        let marker = document("marker", &[("layout", &"default"), ("incarnation", &"a")]);
        put(&folder, "marker", damaged(&marker, at, change));
        assert_fails(pool.list(), Code::StoreCorrupt, &["marker"]);

        let counter = document("counter", &[("name", &"a"), ("start", &1), ("step", &1), ("taken", &9)]);
        put(&folder, "counter-a", damaged(&counter, at, change));
        assert_fails(Blocks::open(&folder.url(), "a"), Code::StoreCorrupt, &["counter"]);
    }
}
