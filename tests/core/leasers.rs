//! A user's own leaser, on the generator's thread.

use std::error::Error as _;
use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

use snowmint::{BoxError, Code, Error, Lease, LeaseRequest, Leaser, Snowflake};

use crate::support::*;

type Reply = Result<Option<Lease>, BoxError>;
type Answer = Arc<dyn Fn(&LeaseRequest) -> Reply + Send + Sync>;

pub struct Scripted {
    answers: Mutex<(Answer, Answer)>,
    released: Mutex<Vec<(u64, u64)>>,
}

pub fn grant(worker: u64) -> impl Fn(&LeaseRequest) -> Reply + Copy {
    move |request| Ok(Some(Lease::new(worker, request.now_ms, request.until_ms)))
}

pub fn outage(_: &LeaseRequest) -> Reply {
    Err(io::Error::other("password=hunter2").into())
}

impl Scripted {
    /// Grants and renews worker 3.
    pub fn new() -> Arc<Self> {
        let answers: (Answer, Answer) = (Arc::new(grant(3)), Arc::new(grant(3)));
        Arc::new(Self { answers: answers.into(), released: Mutex::default() })
    }

    pub fn on_acquire(&self, answer: impl Fn(&LeaseRequest) -> Reply + Send + Sync + 'static) {
        self.answers.lock().unwrap().0 = Arc::new(answer);
    }

    pub fn on_renew(&self, answer: impl Fn(&LeaseRequest) -> Reply + Send + Sync + 'static) {
        self.answers.lock().unwrap().1 = Arc::new(answer);
    }

    pub fn released(&self) -> Vec<(u64, u64)> {
        self.released.lock().unwrap().clone()
    }
}

impl Leaser for Scripted {
    fn acquire(&self, request: &LeaseRequest) -> Reply {
        let answer = self.answers.lock().unwrap().0.clone();
        answer(request)
    }

    fn renew(&self, _: &Lease, request: &LeaseRequest) -> Reply {
        let answer = self.answers.lock().unwrap().1.clone();
        answer(request)
    }

    fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<(), BoxError> {
        self.released.lock().unwrap().push((lease.worker, last_used_ms));
        Ok(())
    }
}

#[test]
fn a_drop_releases_with_the_end_of_the_last_tick_or_else_the_spans_start() {
    let (clock, leaser) = (ManualClock::at(T), Scripted::new());
    let builder = clock.builder().layout("tick=10,time=38".parse().unwrap());
    drop(builder.clone().open(leaser.clone()).unwrap());
    let ids = builder.open(leaser.clone()).unwrap();
    clock.set(T + 23);
    ids.next_id().unwrap();
    clock.set(T + 500);
    drop(ids);
    assert_eq!(leaser.released(), [(3, T), (3, T + 29)]);
}

#[test]
fn only_ticks_wholly_inside_the_span_are_stamped() {
    let (clock, leaser) = (ManualClock::at(T + 5), Scripted::new());
    leaser.on_acquire(|_| Ok(Some(Lease::new(3, T + 5, T + 28))));
    leaser.on_renew(outage);
    let builder = clock.builder().layout("tick=10,time=38".parse().unwrap());
    let ids = builder.open(leaser.clone()).unwrap();
    leaser.on_acquire(outage);
    let mints_at = |ms: &u64| {
        clock.set(*ms);
        matches!(ids.try_next_id(), Ok(Some(_)))
    };
    assert_eq!(
        (T + 5..T + 40).filter(mints_at).collect::<Vec<_>>(),
        Vec::from_iter(T + 10..T + 20)
    );
}

#[test]
fn an_outage_is_ridden_out_inside_the_span_then_fails_at_once_and_mends_by_itself() {
    let (clock, leaser) = (ManualClock::at(T), Scripted::new());
    let ids = clock.builder().open(leaser.clone()).unwrap();
    leaser.on_acquire(outage);
    leaser.on_renew(outage);
    clock.set(T + 9000);
    let before = ids.next_id().unwrap();
    until(|| ids.stats().renewal_failures > 0);
    assert!(ids.stats().healthy);

    clock.set(T + 10_001);
    assert_fails(ids.next_id(), Code::LeaseExpired, &["store_unavailable"]);
    assert_eq!((ids.stats().healthy, ids.stats().lease_remaining_ms), (false, 0));

    leaser.on_renew(grant(3));
    until(|| ids.stats().healthy);
    assert!(ids.next_id().unwrap() > before);
}

#[test]
fn a_lower_worker_is_first_used_in_a_later_tick() {
    let (clock, leaser) = (ManualClock::at(T), Scripted::new());
    let ids = clock.builder().lease_ttl_ms(40).open(leaser.clone()).unwrap();
    let before = ids.next_id().unwrap();
    leaser.on_acquire(grant(1));
    leaser.on_renew(grant(9));
    until(|| ids.stats().worker == Some(1));
    leaser.on_renew(grant(1));
    assert_eq!(ids.try_next_id().unwrap(), None);
    clock.set(T + 1);
    let after = ids.next_id().unwrap();
    assert!(after > before);
    assert_eq!(worker_of(after), 1);
}

#[test]
fn a_renewal_bridges_no_gap() {
    let (clock, leaser) = (ManualClock::at(T), Scripted::new());
    leaser.on_renew(|_| Ok(Some(Lease::new(3, T + 100, T + 200))));
    let ids = clock.builder().lease_ttl_ms(40).open(leaser.clone()).unwrap();
    until(|| ids.stats().renewals > 0);
    for ms in [T, T + 99] {
        clock.set(ms);
        assert_eq!(ids.try_next_id().unwrap(), None);
    }
    clock.set(T + 100);
    assert_eq!(time_of(ids.next_id().unwrap()), T + 100);
}

#[test]
fn a_grant_that_cannot_be_used_is_refused_and_given_back() {
    let cases = [
        (Lease::new(40, T, T + 99), false, Code::InvalidArgument, "0-31"),
        (Lease::new(3, T, T - 1), false, Code::InvalidArgument, "too short"),
        (Lease::new(3, T / 1000, T / 1000 + 60), false, Code::InvalidArgument, "milliseconds"),
        (Lease::new(3, u64::MAX, u64::MAX), false, Code::InvalidArgument, "too short"),
        (Lease::new(3, T, T + 99), true, Code::Unsupported, "permanent"),
    ];
    for (lease, permanent, code, mention) in cases {
        let (leaser, given_back) = (Scripted::new(), (lease.worker, lease.not_before_ms));
        leaser.on_acquire(move |_| Ok(Some(lease.clone())));
        let builder = ManualClock::at(T).builder().workers("0-31").permanent(permanent);
        assert_fails(builder.open(leaser.clone()), code, &[mention]);
        assert_eq!(leaser.released()[0], given_back);
    }
}

#[test]
fn our_error_keeps_its_code_and_any_other_is_only_the_cause() {
    let leaser = Scripted::new();
    leaser.on_acquire(|_| Err(Error::new(Code::StoreDenied, "wrong key").into()));
    assert_fails(Snowflake::open(leaser.clone()), Code::StoreDenied, &["wrong key"]);

    leaser.on_acquire(outage);
    let error = Snowflake::open(leaser.clone()).unwrap_err();
    assert_eq!(error.code(), Code::StoreUnavailable);
    assert!(!error.to_string().contains("hunter2"));
    assert!(error.source().unwrap().is::<io::Error>());

    leaser.on_acquire(|_| panic!("a bug in the leaser"));
    assert_fails(Snowflake::open(leaser), Code::Internal, &["a bug in the leaser"]);
}

#[test]
fn a_lazy_generator_tells_its_first_failure_and_mends_by_itself() {
    let leaser = Scripted::new();
    leaser.on_acquire(|_| Ok(None));
    let ids = Snowflake::builder().lazy(true).acquire_timeout_ms(30).open(leaser.clone()).unwrap();
    assert_eq!((ids.stats().healthy, ids.stats().worker), (true, None));
    assert_fails(ids.next_id(), Code::NoFreeWorker, &["0-1023"]);
    assert_fails(ids.next_id(), Code::LeaseExpired, &["no_free_worker"]);
    leaser.on_acquire(grant(3));
    until(|| ids.stats().worker == Some(3));
}

#[test]
fn a_leaser_that_hangs_holds_up_neither_a_call_nor_the_close() {
    let (leaser, (wake, asleep)) = (Scripted::new(), mpsc::channel::<()>());
    let asleep = Mutex::new(asleep);
    leaser.on_acquire(move |request| {
        let _ = asleep.lock().unwrap().recv();
        grant(3)(request)
    });
    let ids = Snowflake::builder().lazy(true).acquire_timeout_ms(0).open(leaser.clone()).unwrap();
    assert_eq!(ids.try_next_id().unwrap(), None);
    assert_fails(ids.next_id(), Code::StoreUnavailable, &["acquire_timeout_ms"]);
    drop(ids);
    drop(wake);
    until(|| Arc::strong_count(&leaser) == 1);
    assert_eq!(leaser.released(), [], "no call may follow the close");
}

#[test]
fn a_callback_may_close_its_own_generator() {
    let leaser = Scripted::new();
    let ids = Arc::new(Snowflake::builder().lease_ttl_ms(20).open(leaser.clone()).unwrap());
    let (own, (closed, has_closed)) = (Arc::downgrade(&ids), mpsc::channel());
    leaser.on_renew(move |request| {
        own.upgrade().unwrap().close();
        closed.send(()).unwrap();
        grant(3)(request)
    });
    has_closed.recv().unwrap();
    assert_fails(ids.next_id(), Code::Closed, &[]);
}

#[test]
fn a_close_ends_the_wait_of_other_threads() {
    let leaser = Scripted::new();
    leaser.on_acquire(|_| Ok(None));
    let ids = Snowflake::builder().lazy(true).open(leaser).unwrap();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| ids.next_id());
        until(|| !ids.stats().healthy);
        ids.close();
        assert_fails(waiting.join().unwrap(), Code::Closed, &[]);
    });
}

mod own_store {
    use std::collections::BTreeMap;
    use std::error::Error as _;
    use std::ops::RangeInclusive;
    use std::sync::{Arc, Mutex};

    use snowmint::store::{Entry, Export, Key, Pool, Session, Store, WorkerState};
    use snowmint::{Blocks, BoxError, Builder, Code, Snowflake};

    use crate::support::*;

    /// Paths and their values. It lists only names, as an object store does.
    #[derive(Default)]
    struct Bucket {
        objects: Mutex<BTreeMap<String, Vec<u8>>>,
        /// Reading a path that ends in this fails.
        unreadable: Mutex<Option<&'static str>>,
        is_fork_safe: bool,
    }

    fn path(key: Key<'_>) -> String {
        format!("{}/{}", key.namespace, key.name)
    }

    impl Store for Bucket {
        fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
            Ok(Box::new(self))
        }

        fn fork_safe(&self) -> bool {
            self.is_fork_safe
        }
    }

    impl Session for &Bucket {
        fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
            if self.unreadable.lock().unwrap().is_some_and(|end| path(key).ends_with(end)) {
                return Err("password=hunter2".into());
            }
            Ok(self.objects.lock().unwrap().get(&path(key)).cloned())
        }

        fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
            let (objects, folder) = (self.objects.lock().unwrap(), format!("{namespace}/"));
            let names = objects.keys().filter_map(|path| path.strip_prefix(&folder));
            Ok(names.map(Entry::without_value).collect())
        }

        fn compare_and_swap(
            &mut self,
            key: Key<'_>,
            old: Option<&[u8]>,
            new: &[u8],
        ) -> Result<bool, BoxError> {
            let mut objects = self.objects.lock().unwrap();
            let is_unchanged = objects.get(&path(key)).map(Vec::as_slice) == old;
            objects.extend(is_unchanged.then(|| (path(key), new.to_vec())));
            Ok(is_unchanged)
        }

        fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
            Ok(now_ms()..=now_ms())
        }
    }

    fn only(workers: &str) -> Builder {
        Snowflake::builder().workers(workers).acquire_timeout_ms(0)
    }

    fn states(pool: &Pool) -> Vec<(u64, WorkerState)> {
        pool.list().unwrap().iter().map(|entry| (entry.worker, entry.state)).collect()
    }

    #[test]
    fn it_serves_generators_counters_and_an_operator() {
        let (bucket, namespace) = (Arc::new(Bucket::default()), "EU/orders");
        let open = || only("0-1").namespace(namespace).permanent(true).open_store(bucket.clone());
        let (a, b) = (open().unwrap(), open().unwrap());
        assert_ne!(worker_of(a.next_id().unwrap()), worker_of(b.next_id().unwrap()));
        assert_fails(open(), Code::NoFreeWorker, &["0-1"]);

        let pool = Pool::open_store(bucket.clone(), namespace).unwrap();
        assert!(pool.advance("a.b", 100, None, None).unwrap().created);
        let counter = Blocks::builder().namespace(namespace).block_size(1);
        let tickets = counter.clone().open_store(bucket.clone(), "a.b").unwrap();
        assert_eq!(tickets.next_id().unwrap(), 101);
        assert_eq!(pool.counters().unwrap()[0].greatest, Some(101));
        let paths: Vec<_> = bucket.objects.lock().unwrap().keys().cloned().collect();
        let names = ["counter-a%2Eb", "marker", "worker-0", "worker-1"];
        assert_eq!(paths, names.map(|name| format!("%45%55%2Forders/{name}")));

        assert!(pool.release(1, true).unwrap().forced);
        let expected = [(0, WorkerState::Permanent), (1, WorkerState::Released)];
        assert_eq!(states(&pool), expected);
        assert_fails(pool.relocate(), Code::Unsupported, &["PostgreSQL"]);

        let folder = Folder::new();
        let copy = Pool::open(&folder.url(), namespace).unwrap();
        let export = Export::parse(&pool.export().unwrap().to_string()).unwrap();
        assert_eq!(copy.import(&export).unwrap().raised, 3);
        assert_eq!(states(&copy), expected);
        assert_eq!(counter.open(&folder.url(), "a.b").unwrap().next_id().unwrap(), 102);
    }

    #[test]
    fn a_value_that_cannot_be_read_is_never_taken_for_a_free_worker() {
        let bucket = Arc::new(Bucket::default());
        let _held = ["0", "1"].map(|worker| only(worker).open_store(bucket.clone()).unwrap());
        *bucket.unreadable.lock().unwrap() = Some("worker-0");
        assert_fails(
            only("0-1").open_store(bucket.clone()),
            Code::NoFreeWorker,
            &["corrupt records is 1"],
        );

        let pool = Pool::open_store(bucket, "default").unwrap();
        assert_eq!(states(&pool), [(0, WorkerState::Corrupt), (1, WorkerState::Held)]);
        let error = pool.export().unwrap_err();
        assert_eq!(error.code(), Code::StoreUnavailable);
        assert!(!error.to_string().contains("hunter2"));
        assert_eq!(error.source().unwrap().to_string(), "password=hunter2");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_forked_child_uses_it_only_if_it_is_fork_safe() {
        crate::alone::alone(|| {
            for is_fork_safe in [false, true] {
                let bucket = Arc::new(Bucket { is_fork_safe, ..Bucket::default() });
                let ids = Snowflake::builder().lazy(true).open_store(bucket.clone()).unwrap();
                let tickets = Blocks::builder().lazy(true).open_store(bucket.clone(), "t").unwrap();
                let pool = Pool::open_store(bucket, "default").unwrap();
                let child = crate::process::spawn(|| {
                    let errors = [ids.next_id().err(), tickets.next_id().err(), pool.list().err()];
                    let codes = errors.map(|error| error.map(|error| error.code()));
                    assert_eq!(codes, [(!is_fork_safe).then_some(Code::Forked); 3]);
                    vec![1]
                });
                assert_eq!(child.join(), [1]);
            }
        });
    }
}
