//! What only MySQL and MariaDB have.

mod durability;
mod location;
mod sign_in;
mod statements;

use std::fmt::Display;

use snowmint::{Blocks, Code, Snowflake};
use snowmint_store_tests::{Kind, Server, Setup};

use crate::support::*;

fn start_with(kind: Kind, arguments: &[&str]) -> Server {
    let arguments = arguments.iter().map(ToString::to_string).collect();
    Server::start_with(kind, Setup { arguments, ..Setup::default() }).unwrap()
}

#[track_caller]
fn ticket(url: impl Display) -> u64 {
    Blocks::builder().block_size(1).open(&url.to_string(), "t").unwrap().next_id().unwrap()
}

#[track_caller]
fn assert_unsafe(url: impl Display, mentions: &[&str]) {
    assert_refused(Snowflake::builder(), &url, Code::StoreUnsafe, mentions);
    assert_fails(Blocks::open(&url.to_string(), "t"), Code::StoreUnsafe, mentions);
}
