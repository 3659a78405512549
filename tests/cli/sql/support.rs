use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use snowmint::store::{Pool, WorkerEntry, WorkerState};
use snowmint::{Fields, Layout};
use snowmint_store_tests::{Kind, Program, Psql, Server, Setup, Url, are_installed};

use crate::support::{Ran, User, run};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(90);

/// `None` if the test must be skipped.
pub fn postgres() -> Option<Server> {
    are_installed(Kind::Postgres.programs()).then(|| Server::start(Kind::Postgres).unwrap())
}

pub fn postgres_with_fake_clock() -> Option<Server> {
    let setup = Setup { fake_clock: true, ..Setup::default() };
    are_installed(&[Kind::Postgres.programs(), &[Program::FAKETIME]].concat())
        .then(|| Server::start_with(Kind::Postgres, setup).unwrap())
}

/// `snowmint sql ARGS` on a database.
pub fn command(database: &Url, args: &str) -> Command {
    let mut command = User::new().command(&format!("sql {args}"));
    command.env("SNOWMINT_DATABASE", database.to_string());
    command
}

pub fn sql(database: &Url, args: &str) -> Ran {
    run(&mut command(database, args))
}

/// The worker that an install reports, after it has warned with `words`, or not at all.
#[track_caller]
pub fn installed(ran: &Ran, words: &str) -> u64 {
    let has_warned = ran.stderr.contains(words) && ran.stderr.is_empty() == words.is_empty();
    assert!(ran.status == Some(0) && has_warned, "{ran:?}");
    ran.stdout.split_whitespace().last().unwrap().parse().unwrap()
}

#[track_caller]
pub fn install(database: &Url, args: &str) -> u64 {
    installed(&sql(database, &format!("install {args}")), "")
}

pub fn leases(store: &impl ToString) -> Vec<WorkerEntry> {
    Pool::open(&store.to_string(), "default").unwrap().list().unwrap()
}

pub fn permanent_workers(store: &impl ToString) -> Vec<u64> {
    let permanent = leases(store).into_iter().filter(|it| it.state == WorkerState::Permanent);
    permanent.map(|entry| entry.worker).collect()
}

pub fn fields(id: u64) -> Fields {
    Layout::default().decode(id).unwrap()
}

#[track_caller]
pub fn assert_increasing(ids: &[u64]) {
    let wrong = ids.windows(2).find(|pair| pair[0] >= pair[1]);
    assert!(ids.len() > 1 && wrong.is_none(), "{wrong:?} in {} IDs", ids.len());
}

#[track_caller]
pub fn assert_distinct(mut ids: Vec<u64>) {
    ids.sort_unstable();
    assert_increasing(&ids);
}

pub fn numbers(lines: &str) -> Vec<u64> {
    lines.lines().map(|line| line.parse().unwrap_or_else(|_| panic!("{line:?}"))).collect()
}

pub fn minting(count: usize) -> String {
    format!("SELECT snowmint.next_id() FROM generate_series(1, {count});")
}

/// A session whose surprises fail the test.
pub struct Session(pub Psql);

impl Session {
    pub fn on(database: &Url) -> Self {
        Self(Psql::connect(database).unwrap())
    }

    #[track_caller]
    pub fn run(&mut self, statements: &str) -> String {
        self.0.run(statements).unwrap()
    }

    #[track_caller]
    pub fn mint(&mut self, count: usize) -> Vec<u64> {
        let ids = numbers(&self.run(&minting(count)));
        assert_eq!(ids.len(), count);
        ids
    }

    #[track_caller]
    pub fn worker(&mut self) -> u64 {
        fields(self.mint(1)[0]).worker
    }

    #[track_caller]
    pub fn fails(&mut self, statements: &str, words: &str) {
        let error = self.0.run(statements).unwrap_err().to_string();
        assert!(error.contains(words), "no {words:?} in {error}");
    }

    #[track_caller]
    pub fn cannot_mint(&mut self) {
        self.fails(&minting(1), "snowmint: lease_expired: ");
    }

    /// Waits until some session waits for a lock.
    pub fn await_a_waiter(&mut self) {
        let started = Instant::now();
        while self.run("SELECT bool_and(granted) FROM pg_locks;") == "t" {
            assert!(started.elapsed() < PATIENCE, "nobody waits for a lock");
            thread::sleep(Duration::from_millis(10));
        }
    }
}
