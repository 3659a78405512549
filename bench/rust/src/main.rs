//! The Rust and C benchmarks. They print the lines that `cargo xtask bench` judges.

mod c;
mod limits;
mod race;
mod seldom;
mod snowflakes;
mod tails;
mod threads;
mod uuids;

use snowmint::{BoxError, Builder, Snowflake};

type Outcome<T = ()> = Result<T, BoxError>;

/// With no argument, measures Rust. The C loops, as a shared library, are the other argument.
fn main() -> Outcome {
    if let Some(loops) = std::env::args_os().nth(1) {
        return c::run(&loops);
    }
    uuids::run();
    snowflakes::run()?;
    seldom::run()?;
    threads::run()?;
    tails::run()?;
    limits::run()
}

/// A million IDs a tick, so that a call never waits for the next.
fn wide() -> Outcome<Builder> {
    Ok(Snowflake::builder().layout("worker=2,sequence=20".parse()?))
}

#[inline(always)]
fn next(ids: &Snowflake) -> u64 {
    ids.next_id().expect("the generator has a span").into()
}
