//! Follows `docs/migrating.md` from `bigserial` to Snowflake keys, with its own text, on PostgreSQL.

use std::path::Path;
use std::{env, fs};

use snowmint_store_tests::{Kind, Server, are_installed};

use crate::support::{BINARY, Ran, User, root, run};

/// Rows at any microsecond, and more rows of one date than a tick holds. Their keys are not in the
/// order of their times, and each item names its order's customer.
const ROWS: &str = "
    INSERT INTO orders (created_at, customer)
        SELECT timestamptz '2019-03-04 05:06:07.123456+00' + n * 7919 % 1000 * interval '40:00:00.0007', 'a' || n
        FROM generate_series(1, 1000) n;
    INSERT INTO orders (created_at, customer) SELECT '2021-01-01Z', 'b' || n FROM generate_series(1, 5000) n;
    INSERT INTO order_items SELECT id, customer FROM orders, generate_series(1, 2);";

struct Migration {
    server: Server,
    user: User,
    /// The page's SQL and shell samples, each as a shell script. The first makes the tables.
    samples: Vec<String>,
}

impl Migration {
    fn begin() -> Self {
        let page = fs::read_to_string(root().join("docs/migrating.md")).unwrap();
        let blocks = page.split("```").skip(1).step_by(2);
        let samples = blocks.filter_map(|block| match block.split_once('\n')? {
            ("sh", script) => Some(script.to_owned()),
            ("sql", script) => Some(in_psql(script)),
            _ => None,
        });
        let server = Server::start(Kind::Postgres).unwrap();
        let migration = Self { server, user: User::new(), samples: samples.collect() };
        migration.run(&(migration.samples[0].clone() + &in_psql(ROWS))).ok();
        migration
    }

    fn run(&self, script: &str) -> Ran {
        let binaries = Path::new(BINARY).parent().unwrap().display();
        let mut shell = self.user.program("sh");
        shell.env("PATH", format!("{binaries}:{}", env::var("PATH").unwrap()));
        shell.env("DATABASE", self.server.url().to_string()).env("PGTZ", "Asia/Kolkata");
        run(shell.args(["-ec", script]).current_dir(&self.user.state))
    }

    fn ask(&self, query: &str) -> String {
        self.server.sql(query).unwrap().trim().to_owned()
    }
}

fn in_psql(script: &str) -> String {
    format!("psql \"$DATABASE\" --set=ON_ERROR_STOP=1 <<'END'\n{script}\nEND\n")
}

#[test]
fn the_guide_changes_all_keys_or_none() {
    if !are_installed(Kind::Postgres.programs()) {
        return;
    }
    let migration = Migration::begin();
    let mut steps = migration.samples[1..].to_vec();
    let replacement = steps.iter().position(|step| step.contains("BEGIN;")).unwrap();
    steps.insert(replacement, in_psql("INSERT INTO orders (created_at) VALUES (now());"));
    let with_late_row = migration.run(&steps.concat());
    assert!(with_late_row.stderr.contains("violates not-null"), "{with_late_row:?}");
    assert_eq!(migration.ask("SELECT max(id) FROM orders;"), "6001");

    migration.run(&migration.samples[1..].concat()).ok();
    let off_by_ms = "(id >> 22) + 1546300800000 - floor(extract(epoch FROM created_at) * 1000)";
    for (query, expected) in [
        ("count(*) FROM orders", "6002"),
        (&format!("min({off_by_ms}), max({off_by_ms}) FROM orders WHERE customer < 'c'"), "0|1"),
        ("count(*) FROM order_items JOIN orders ON id = order_id AND customer = product", "12000"),
        ("customer FROM orders ORDER BY id DESC LIMIT 1", "first with a new key"),
        (
            "array_agg(old_id ORDER BY new_id) = array_agg(old_id ORDER BY created_at, old_id) FROM order_keys",
            "t",
        ),
    ] {
        assert_eq!(migration.ask(&format!("SELECT {query};")), expected, "{query}");
    }
    for (statement, refusal) in [
        ("INSERT INTO order_items VALUES (1, 'an old key');", "foreign key"),
        ("INSERT INTO orders (created_at) VALUES (now());", "not-null"),
    ] {
        assert!(migration.server.sql(statement).unwrap_err().to_string().contains(refusal));
    }
}
