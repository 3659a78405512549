//! Worker sets, as a leaser gets them.

#![no_main]

use snowmint::binding::{self, Call, Generator, Step};
use snowmint::{Code, Snowflake, Waiter};
use snowmint_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|set: &str| {
    let ids = binding::start_with_external_leaser(Snowflake::builder().workers(set));
    let Some(ids) = accepted(ids, &[Code::InvalidArgument]) else { return };
    ids.poll_open(&mut Waiter::new()).unwrap();
    let Step::Call(Call::Acquire(request)) = binding::step(&ids) else { panic!("it did not ask") };

    let mut named = [false; 1024];
    for part in set.split(',') {
        let ends: Vec<usize> = part.split('-').map(|end| end.trim().parse().unwrap()).collect();
        named[ends[0]..=ends[ends.len() - 1]].fill(true);
    }
    let asked_for = request.workers.iter().flat_map(|&(first, last)| first..=last);
    assert!(asked_for.eq((0..1024).filter(|&worker| named[worker as usize])));
});
