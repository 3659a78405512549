//! The functions that need no worker, against the core and the shared vectors.

use std::collections::BTreeMap;

use serde_json::Value;
use snowmint::{Layout, Timestamp, Uuid};

use super::support::*;
use crate::support::{User, cases, typed};

/// Creates a schema for each layout when it is first named.
struct Schemas {
    session: Session,
    names: BTreeMap<String, String>,
}

impl Schemas {
    /// Selects `columns`, in which `@` stands for the schema of `layout`.
    fn select(&mut self, layout: &str, columns: &str) -> Result<String, String> {
        let new_name = format!("s{}", self.names.len());
        let name = self.names.entry(layout.to_owned()).or_insert_with(|| {
            let print = format!("sql print --layout {layout} --schema {new_name}");
            self.session.run(User::new().run(&print).ok());
            new_name
        });
        let select = format!("SELECT {};", columns.replace('@', name));
        self.session.0.run(&select).map_err(|error| error.to_string())
    }
}

fn unix_ms(time: &str) -> String {
    format!("(extract(epoch FROM {time}) * 1000)::bigint")
}

fn instant(unix_ms: u64) -> String {
    format!("to_timestamp({}) + interval '{} ms'", unix_ms / 1000, unix_ms % 1000)
}

fn time_of(case: &Value) -> String {
    instant(typed(&case["time"]).parse::<Timestamp>().unwrap().as_ms())
}

fn pair(case: &Value) -> String {
    format!("{}|{}", typed(&case["expect"][0]), typed(&case["expect"][1]))
}

fn check_decoding(schemas: &mut Schemas) {
    let mut checked = 0;
    for case in cases("decode").iter().chain(&cases("uuid7_timestamp_ms")) {
        let text = typed(case.get("id").unwrap_or(&case["uuid"]));
        let (layout, expect) = (case["layout"].as_str().unwrap_or("default"), &case["expect"]);
        let time = expect.get("timestamp_ms").unwrap_or(expect);
        // Other text never gets past PostgreSQL's own types.
        let (columns, expected) = match (text.trim().parse::<i64>(), text.parse::<Uuid>()) {
            (Ok(id), _) => {
                let shard = expect.get("shard").map_or(("NULL".into(), String::new()), |shard| {
                    (format!("@.shard_of({id})"), shard.to_string())
                });
                let time_of = unix_ms(&format!("@.time_of({id})"));
                let columns = format!("{time_of}, @.worker_of({id}), {}", shard.0);
                (columns, format!("{time}|{}|{}", expect["worker"], shard.1))
            }
            // `decode` also reads versions 1 and 6.
            (_, Ok(uuid)) if uuid.get_version_num() == 7 || expect.is_null() => {
                (unix_ms(&format!("@.time_of(uuid '{uuid}')")), time.to_string())
            }
            _ => continue,
        };
        match schemas.select(layout, &columns) {
            Ok(found) => assert_eq!(found, expected, "{case}"),
            Err(error) => {
                let code = case["error"]["code"].as_str().unwrap_or("no error");
                assert!(error.contains(&format!("snowmint: {code}: ")), "{error} for {case}");
            }
        }
        checked += 1;
    }
    assert!(checked >= 15, "only {checked} cases could be written in SQL");
}

fn check_bounds(schemas: &mut Schemas) {
    for (call, kind) in [("bounds", "id"), ("uuid7_bounds", "uuid7")] {
        for case in cases(call).iter().filter(|case| case.get("expect").is_some()) {
            let columns = format!("@.min_{kind}({0}), @.max_{kind}({0})", time_of(case));
            let layout = case["layout"].as_str().unwrap_or("default");
            assert_eq!(schemas.select(layout, &columns), Ok(pair(case)), "{case}");
        }
    }
}

/// At both ends of the layout, beyond them, and between.
fn check_against_the_core(schemas: &mut Schemas, spec: &str) {
    let layout: Layout = spec.parse().unwrap();
    let (first, last) = (layout.epoch_ms(), layout.end_ms());
    let inside = [first, first + 123_456_789, last - 1, last].map(|ms| (instant(ms), ms));
    let outside = [("'-infinity'", first), ("'1960-01-01'", first), ("'infinity'", last)];
    for (time, ms) in inside.into_iter().chain(outside.map(|(time, ms)| (time.to_owned(), ms))) {
        let (least, greatest) = layout.bounds(Timestamp::from_ms(ms).unwrap()).unwrap();
        let id = u64::from(least) + fastrand::u64(..=u64::from(greatest) - u64::from(least));
        let fields = layout.decode(id).unwrap();
        let time_of = unix_ms(&format!("@.time_of({id})"));
        let columns = format!("@.min_id({time}), @.max_id({time}), {time_of}, @.worker_of({id})");
        let expected = format!("{least}|{greatest}|{}|{}", fields.timestamp_ms, fields.worker);
        assert_eq!(schemas.select(spec, &columns), Ok(expected), "{id} of {spec} at {time}");
    }
}

#[test]
fn the_functions_agree_with_the_vectors_and_with_the_core_on_every_preset() {
    let Some(server) = postgres() else { return };
    let mut schemas = Schemas { session: Session::on(&server.url()), names: BTreeMap::new() };
    check_decoding(&mut schemas);
    check_bounds(&mut schemas);
    let narrow = "worker=5,sequence=7";
    for spec in Layout::presets().chain([narrow, "tick=60000,time=20,worker=40,sequence=3"]) {
        check_against_the_core(&mut schemas, spec);
    }
    let too_wide = schemas.select(narrow, &format!("@.time_of({})", 1_u64 << 53));
    assert!(too_wide.unwrap_err().contains("snowmint: invalid_id: "));
    let ends = schemas.select("default", "@.min_uuid7('-infinity'), @.max_uuid7('infinity')");
    assert_eq!(
        ends.unwrap(),
        "00000000-0000-7000-8000-000000000000|ffffffff-ffff-7fff-bfff-ffffffffffff"
    );
}

#[test]
fn uuid7_needs_no_worker_or_extension_and_both_times_can_be_indexed() {
    let Some(server) = postgres() else { return };
    let mut session = Session::on(&server.url());
    session.run(User::new().run("sql print").ok());
    session.run(
        "CREATE TABLE t (id bigint, key uuid PRIMARY KEY DEFAULT snowmint.uuid7());
         CREATE INDEX ON t (snowmint.time_of(id), snowmint.time_of(key));",
    );
    let now_ms = || std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let before_ms = now_ms();
    let keys = session.run("INSERT INTO t (id) SELECT generate_series(1, 5000) RETURNING key;");
    let keys: Vec<Uuid> = keys.lines().map(|key| key.parse().unwrap()).collect();

    let is_timely =
        |key: &Uuid| (before_ms..=now_ms()).contains(&snowmint::uuid7_timestamp_ms(*key).unwrap());
    assert!(keys.len() == 5000 && keys.iter().all(is_timely));
    assert!(keys.is_sorted_by_key(|key| key.as_u64_pair().0));
    assert_distinct(keys.iter().map(|key| key.as_u64_pair().1).collect());
    assert_eq!(session.run("SELECT extname FROM pg_extension;"), "plpgsql");
}
