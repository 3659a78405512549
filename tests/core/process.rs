//! The generator as a guest in a process: forks, crashes, signals, descriptors and disks.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{env, ptr, thread};

use snowmint::{Code, Snowflake};

use crate::alone::alone;
use crate::leasers::Scripted;
use crate::support::*;

pub struct Child {
    id: libc::pid_t,
    output: io::PipeReader,
}

/// Runs `body` in a child that `fork` makes, and sends back its numbers.
pub fn spawn_with(
    fork: unsafe extern "C" fn() -> libc::pid_t,
    body: impl FnOnce() -> Vec<u128>,
) -> Child {
    let (output, mut input) = io::pipe().unwrap();
    // SAFETY: the process runs this test alone, and the child leaves by `_exit`.
    let id = unsafe { fork() };
    if id == 0 {
        let sent = catch_unwind(AssertUnwindSafe(|| {
            let bytes: Vec<_> = body().into_iter().flat_map(u128::to_ne_bytes).collect();
            input.write_all(&bytes).unwrap();
        }));
        // SAFETY: it only ends the child.
        unsafe { libc::_exit(sent.is_err().into()) }
    }
    assert!(id > 0);
    Child { id, output }
}

/// Runs no fork handler.
pub unsafe extern "C" fn raw_fork() -> libc::pid_t {
    // SAFETY: with only a signal for its end, `clone` is a fork.
    unsafe { libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) as libc::pid_t }
}

pub fn spawn(body: impl FnOnce() -> Vec<u128>) -> Child {
    spawn_with(libc::fork, body)
}

impl Child {
    pub fn join(mut self) -> Vec<u128> {
        let mut bytes = Vec::new();
        self.output.read_to_end(&mut bytes).unwrap();
        assert_eq!(self.wait(0), 0, "the child failed");
        bytes.as_chunks().0.iter().copied().map(u128::from_ne_bytes).collect()
    }

    fn wait(&self, options: i32) -> i32 {
        let mut status = 0;
        // SAFETY: the child is ours, and the pointer is valid.
        assert_eq!(unsafe { libc::waitpid(self.id, &mut status, options) }, self.id);
        status
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the child is ours, and has not been reaped.
        assert_eq!(unsafe { libc::kill(self.id, signal) }, 0);
    }
}

fn stop_this_process() {
    // SAFETY: it only stops the process.
    unsafe { libc::raise(libc::SIGSTOP) };
}

fn mint(ids: &Snowflake, count: usize) -> Vec<u128> {
    (0..count).map(|_| u64::from(ids.next_id().unwrap()).into()).collect()
}

fn entries(folder: &str) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn forked_children_lease_their_own_workers_and_leave_the_parents_alone() {
    alone(|| {
        let folder = Folder::new();
        let ids = Snowflake::builder().workers("0-4").lease_ttl_ms(10_000).open(folder.url());
        let ids = ids.unwrap();
        let first = mint(&ids, 1)[0];
        let children = [(); 4].map(|()| spawn(|| mint(&ids, 20_000)));
        let mut lists = vec![mint(&ids, 20_000)];
        lists.extend(children.map(Child::join));
        assert_distinct(lists.iter().map(|list| worker_of(list[0] as u64)).collect());
        assert!(lists.iter().all(|list| list[0] > first));
        assert_distinct(lists.concat());

        spawn(|| {
            ids.close();
            Vec::new()
        })
        .join();
        let own = Snowflake::builder().workers(worker_of(first as u64).to_string());
        assert_fails(own.acquire_timeout_ms(0).open(folder.url()), Code::NoFreeWorker, &[]);
    });
}

#[test]
fn forked_children_draw_other_random_bits_even_if_no_fork_handler_ran() {
    alone(|| {
        let random_bits = || {
            let of_both = |_| [snowmint::uuid7(), snowmint::uuid4()];
            (0..50).flat_map(of_both).map(|uuid| uuid.as_u128() & ((1 << 50) - 1)).collect()
        };
        let mut all: Vec<u128> = random_bits();
        let forks = [libc::fork, libc::fork, raw_fork, raw_fork];
        all.extend(forks.map(|fork| spawn_with(fork, random_bits).join()).concat());
        all.extend(random_bits());
        assert_distinct(all);
    });
}

#[test]
fn a_child_continues_above_its_parent_and_inherits_a_close() {
    alone(|| {
        let (clock, folder) = (ManualClock::at(T), Folder::new());
        let ids = clock.builder().open(folder.url()).unwrap();
        ids.next_id().unwrap();
        spawn(|| {
            assert_eq!(ids.try_next_id().unwrap(), None);
            until(|| ids.stats().worker.is_some());
            assert_eq!(ids.try_next_id().unwrap(), None);
            clock.set(T + 1);
            mint(&ids, 1)
        })
        .join();
        ids.close();
        spawn(|| {
            assert_fails(ids.next_id(), Code::Closed, &[]);
            Vec::new()
        })
        .join();
    });
}

#[test]
fn a_child_inherits_no_lock_however_often_its_parent_writes() {
    alone(|| {
        let folder = Folder::new();
        let ids = Snowflake::builder().lease_ttl_ms(10).open(folder.url()).unwrap();
        let is_lock = |descriptor: io::Result<fs::DirEntry>| {
            let target = fs::read_link(descriptor.unwrap().path());
            target.is_ok_and(|target| target.extension() == Some("lock".as_ref()))
        };
        while ids.stats().renewals + ids.stats().renewal_failures < 100 {
            let locks = || vec![fs::read_dir("/proc/self/fd").unwrap().any(is_lock).into()];
            assert_eq!(spawn(locks).join(), [0]);
        }
    });
}

#[test]
fn a_child_that_cannot_lease_safely_gets_forked() {
    alone(|| {
        let folder = Folder::new();
        let generators = [
            (Snowflake::open("fixed:7"), "fixed:"),
            (Snowflake::builder().lazy(true).open("fixed:8"), "fixed:"),
            (Snowflake::builder().permanent(true).open(folder.url()), "permanent"),
            (Snowflake::open(Scripted::new()), "fork_safe"),
        ];
        for (ids, mention) in generators {
            let ids = ids.unwrap();
            spawn(|| {
                assert_fails(ids.next_id(), Code::Forked, &[mention]);
                assert!(!ids.stats().healthy);
                Vec::new()
            })
            .join();
            ids.next_id().unwrap();
        }
        let _held = Snowflake::open("fixed:9").unwrap();
        spawn(|| {
            assert_fails(Snowflake::open("fixed:9"), Code::Forked, &["parent"]);
            mint(&Snowflake::open("fixed:10").unwrap(), 1)
        })
        .join();
    });
}

#[test]
fn after_a_crash_and_a_clock_set_back_the_first_id_is_above_the_last() {
    alone(|| {
        let (folder, note) = (Folder::new(), tempfile::NamedTempFile::new().unwrap());
        let builder = Snowflake::builder().workers("0").lease_ttl_ms(300);
        let crashing = spawn(|| {
            let ids = builder.clone().open(folder.url()).unwrap();
            fs::write(&note, mint(&ids, 10_000)[9999].to_string()).unwrap();
            stop_this_process();
            Vec::new()
        });
        crashing.wait(libc::WUNTRACED);
        crashing.signal(libc::SIGKILL);
        crashing.wait(0);
        let ids = builder.clock(|| now_ms() - 50).open(folder.url()).unwrap();
        assert!(mint(&ids, 1)[0] > fs::read_to_string(&note).unwrap().parse().unwrap());
    });
}

#[test]
fn a_holder_that_was_stopped_past_its_span_continues_on_another_worker() {
    alone(|| {
        let folder = Folder::new();
        let builder = Snowflake::builder().workers("0-1").lease_ttl_ms(200);
        let blocker = builder.clone().workers("1").permanent(true).open(folder.url()).unwrap();
        let stopped = spawn(|| {
            let ids = builder.clone().open(folder.url()).unwrap();
            let before = mint(&ids, 1);
            // Not while its thread writes: that would keep the worker from its successor.
            let lock = File::open(folder.file("worker-0.lock")).unwrap();
            lock.lock().unwrap();
            stop_this_process();
            [before, mint(&ids, 1000)].concat()
        });
        stopped.wait(libc::WUNTRACED);
        fs::remove_file(folder.file("worker-0.lock")).unwrap();
        let successor = builder.workers("0").permanent(true).open(folder.url()).unwrap();
        assert_eq!(successor.stats().worker, Some(0));
        drop(blocker);
        stopped.signal(libc::SIGCONT);
        let minted = stopped.join();
        assert_increasing(&minted);
        assert_eq!(worker_of(minted[0] as u64), 0);
        assert!(minted[1..].iter().all(|id| worker_of(*id as u64) == 1));
    });
}

#[test]
fn a_lazy_generator_owns_nothing_and_a_closed_one_nothing_again() {
    alone(|| {
        let folder = Folder::new();
        let owned = || (entries("/proc/self/task"), entries("/proc/self/fd"));
        let before = owned();
        let ids = Snowflake::builder().lazy(true).open(folder.url()).unwrap();
        assert_eq!((owned(), folder.0.path().read_dir().unwrap().count()), (before, 0));
        ids.next_id().unwrap();
        until(|| owned() == (before.0 + 1, before.1));
        ids.close();
        until(|| owned() == before);
    });
}

#[test]
fn an_idle_generator_wakes_only_to_renew() {
    alone(|| {
        let folder = Folder::new();
        let ids = Snowflake::builder().lease_ttl_ms(60_000).open(folder.url()).unwrap();
        let status = |task: &fs::DirEntry| fs::read_to_string(task.path().join("status")).unwrap();
        let tasks = fs::read_dir("/proc/self/task").unwrap().map(Result::unwrap);
        let ours: Vec<_> = tasks.filter(|task| status(task).contains("Name:\tsnowmint")).collect();
        assert_eq!(ours.len(), 1);
        let sleeps = || {
            let status = status(&ours[0]);
            let count =
                status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
            count.unwrap().trim().parse::<u64>().unwrap()
        };
        // The first renewal is 2.5 s away at the least. A busy machine may need more than one try.
        until(|| {
            let before = (sleeps(), ids.stats().renewals);
            thread::sleep(std::time::Duration::from_millis(1100));
            (sleeps(), ids.stats().renewals) == before
        });
    });
}

#[test]
fn a_daemon_may_close_every_descriptor() {
    alone(|| {
        let folder = Folder::new();
        let own = folder.0.path().join("own");
        let ids = Snowflake::open(folder.url()).unwrap();
        for descriptor in 3..256 {
            // SAFETY: nothing in this process uses a descriptor above the standard three.
            unsafe { libc::close(descriptor) };
        }
        let mut files = [(); 8].map(|()| File::options().append(true).create(true).open(&own));
        until(|| ids.stats().renewals > 0);
        ids.next_id().unwrap();
        files.iter_mut().for_each(|file| file.as_mut().unwrap().write_all(b"x").unwrap());
        assert_eq!(fs::read_to_string(own).unwrap(), "xxxxxxxx");
    });
}

#[test]
fn our_thread_takes_no_signal() {
    alone(|| {
        let folder = Folder::new();
        // In a child, which has none of the test runner's threads.
        let received = spawn(|| {
            let _ids = Snowflake::open(folder.url()).unwrap();
            // SAFETY: the set is initialised before use, and the signal goes to this process.
            unsafe {
                let (mut set, mut signal) = (std::mem::zeroed(), 0);
                libc::sigemptyset(&mut set);
                libc::sigaddset(&mut set, libc::SIGTERM);
                libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
                libc::kill(libc::getpid(), libc::SIGTERM);
                libc::sigwait(&set, &mut signal);
                vec![signal as u128]
            }
        });
        assert_eq!(received.join(), [libc::SIGTERM as u128]);
    });
}

#[test]
fn local_is_resolved_once_and_never_falls_back() {
    alone(|| {
        let folder = Folder::new();
        let set = |name: &str, value: &std::path::Path| {
            // SAFETY: no other thread of this process reads the environment.
            unsafe { env::set_var(name, value) }
        };
        env::set_current_dir(folder.0.path()).unwrap();
        set("SNOWMINT_STATE_DIR", "relative".as_ref());
        let ids = Snowflake::builder().lazy(true).open("Local").unwrap();
        env::set_current_dir("/").unwrap();
        ids.next_id().unwrap();
        assert_eq!(ids.stats().leaser, format!("{}/relative", folder.url()));
        assert!(folder.0.path().join("relative/ns-default/marker").exists());
        drop(ids);

        set("SNOWMINT_STATE_DIR", "".as_ref());
        set("XDG_STATE_HOME", "".as_ref());
        set("HOME", folder.0.path());
        let in_home = format!("{}/.local/state/snowmint", folder.url());
        assert_eq!(Snowflake::open("local").unwrap().stats().leaser, in_home);
        set("HOME", "/dev/null".as_ref());
        assert_fails(Snowflake::open("local"), Code::StoreUnavailable, &["SNOWMINT_STATE_DIR"]);
    });
}

/// Mounts a small disk on `folder`, where only this process sees it.
fn mount_small_disk(folder: &Folder, flags: libc::c_ulong) -> bool {
    let path = CString::new(folder.0.path().to_str().unwrap()).unwrap();
    let (tmpfs, size) = (c"tmpfs".as_ptr(), c"size=64k".as_ptr());
    // SAFETY: every pointer is to a string that outlives the call.
    unsafe { libc::mount(tmpfs, path.as_ptr(), tmpfs, flags, size.cast()) == 0 }
}

/// Gives this process, which must have one thread, mounts of its own.
fn own_mounts() -> bool {
    // SAFETY: the calls change only this process, and each pointer is NULL or to a literal.
    unsafe {
        let (user, group) = (libc::geteuid(), libc::getegid());
        let maps = [("setgroups", "deny".into()), ("uid_map", format!("0 {user} 1"))];
        let mut maps = maps.into_iter().chain([("gid_map", format!("0 {group} 1"))]);
        let is_apart = libc::unshare(libc::CLONE_NEWNS) == 0
            || libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS) == 0
                && maps.all(|(file, map)| fs::write(format!("/proc/self/{file}"), map).is_ok());
        let private = libc::MS_REC | libc::MS_PRIVATE;
        is_apart && libc::mount(ptr::null(), c"/".as_ptr(), ptr::null(), private, ptr::null()) == 0
    }
}

#[test]
fn a_full_or_read_only_disk_is_a_clear_error_and_the_record_stays_whole() {
    alone(|| {
        let folder = Folder::new();
        spawn(|| {
            if !(own_mounts() && mount_small_disk(&folder, 0)) {
                println!("\nSKIPPED a full or read-only disk: it needs root or user namespaces");
                return Vec::new();
            }
            let open = |ms| ManualClock::at(ms).builder().workers("0").open(folder.url());
            drop(open(T).unwrap());
            let record = fs::read(folder.file("worker-0")).unwrap();

            let ballast = folder.0.path().join("ballast");
            fs::write(&ballast, [1; 65_536]).unwrap_err();
            assert_fails(open(T + 1), Code::StoreUnavailable, &["worker-0", "No space", "free"]);
            assert_eq!(fs::read(folder.file("worker-0")).unwrap(), record);
            fs::remove_file(ballast).unwrap();

            assert!(mount_small_disk(&folder, libc::MS_REMOUNT | libc::MS_RDONLY));
            assert_fails(open(T + 1), Code::StoreUnavailable, &["Read-only", "writable"]);
            assert_eq!(fs::read(folder.file("worker-0")).unwrap(), record);

            assert!(mount_small_disk(&folder, libc::MS_REMOUNT));
            mint(&open(T + 1).unwrap(), 1)
        })
        .join();
    });
}
