//! Two copies of a process, which nothing has told that they are copies, make different UUIDs.

use std::time::Duration;
use std::{fs, thread};

use snowmint::{Uuid, Uuid7Generator, uuid4, uuid7, uuid7_at, uuid7_fill};

use crate::alone::alone;
use crate::process::{raw_fork, spawn_with};
use crate::support::*;

/// Makes a raw fork copy all memory as it is, as a snapshot does.
fn keep_every_page_on_fork() {
    let mut range = "";
    for line in fs::read_to_string("/proc/self/smaps").unwrap().lines() {
        let mut words = line.split(' ');
        match words.next().unwrap() {
            "VmFlags:" if words.any(|flag| flag == "wf") => {
                let ends: [&str; 2] = range.split_once('-').unwrap().into();
                let [start, end] = ends.map(|hex| usize::from_str_radix(hex, 16).unwrap());
                // SAFETY: this advice changes no memory of this process.
                let failed =
                    unsafe { libc::madvise(start as _, end - start, libc::MADV_KEEPONFORK) };
                assert_eq!(failed, 0);
            }
            first if !first.ends_with(':') => range = first,
            _ => {}
        }
    }
}

#[test]
fn copies_of_a_process_draw_other_random_bits_from_the_next_millisecond() {
    fn filled(fill: impl Fn(&mut [Uuid]) -> snowmint::Result<()>) -> Uuid {
        let mut one = [Uuid::nil()];
        fill(&mut one).unwrap();
        one[0]
    }
    alone(|| {
        let (running, frozen) = (Uuid7Generator::new(), Uuid7Generator::with_clock(|| T));
        let kinds: [&dyn Fn() -> Uuid; 8] = [
            &uuid7,
            &uuid4,
            &|| uuid7_at(T).unwrap(),
            &|| filled(uuid7_fill),
            &|| running.next_uuid().unwrap(),
            &|| filled(|uuids| running.fill(uuids)),
            &|| frozen.next_uuid().unwrap(),
            &|| filled(|uuids| frozen.fill(uuids)),
        ];
        uuid7();
        keep_every_page_on_fork();
        // Copied with only a seed in hand, and with a cipher.
        for (mint, before) in kinds.iter().flat_map(|mint| [(mint, 1), (mint, 100)]) {
            let random_bits = |count| (0..count).map(|_| mint().as_u128() % (1 << 50)).collect();
            let original: Vec<_> = random_bits(before);
            let restored = || {
                thread::sleep(Duration::from_millis(1));
                random_bits(100)
            };
            let [a, b] = [(); 2].map(|()| spawn_with(raw_fork, restored)).map(|copy| copy.join());
            assert_distinct([original, a, b].concat());
        }
    });
}
