//! [`Blocks`], for a binding that waits in its own way.

use super::options::Given;
use super::{Naming, Value};
use crate::error::{Result, bail};
pub use crate::generator::{Blocks, BlocksBuilder};

/// Every option, in snake case.
pub const OPTIONS: &[&str] =
    &["block_size", "start", "step", "namespace", "acquire_timeout_ms", "lazy", "token"];

/// Sets one option. Numbers and flags may come as text, as from a command line.
pub fn set_option(
    target: &mut BlocksBuilder,
    name: &str,
    value: Value,
    naming: Naming,
) -> Result<()> {
    let (builder, given) = (target.clone(), Given { name, value });
    *target = match naming.find(name, OPTIONS)? {
        "block_size" => builder.block_size(given.number()?),
        "start" => builder.start(given.number()?),
        "step" => builder.step(given.number()?),
        "namespace" => builder.namespace(given.text("a string")?),
        "acquire_timeout_ms" => builder.acquire_timeout_ms(given.number()?),
        "token" => builder.token(given.text("a string")?),
        _ => builder.lazy(given.flag()?),
    };
    Ok(())
}

/// A counter's store, or one of its several.
pub fn store(value: Value) -> Result<String> {
    match value {
        Value::Text(store) => Ok(store.to_owned()),
        other => bail!(
            InvalidArgument,
            r#"a counter needs a store, and {other} is not one; pass "local", "file:///dir", a URL, or a list of those"#
        ),
    }
}

/// A counter's name.
pub fn name(value: Value) -> Result<String> {
    match value {
        Value::Text(name) => Ok(name.to_owned()),
        other => bail!(InvalidArgument, "the counter's name must be a string, not {other}"),
    }
}

/// Checks the arguments without waiting for anything. Polling does the rest.
#[cfg(not(target_family = "wasm"))]
pub fn start(builder: BlocksBuilder, stores: &[String], name: &str) -> Result<Blocks> {
    builder.begin(stores, name)
}
