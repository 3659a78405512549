//! [`Blocks`](crate::Blocks), for a binding that waits in its own way.

#[cfg(not(target_family = "wasm"))]
pub use self::native::*;
use crate::error::{Error, error};
use crate::open::BUNDLER_ADVICE;

/// The error of an engine that has no store.
pub fn unsupported() -> Error {
    error!(
        Unsupported,
        "a counter needs a store, and the WebAssembly engine cannot reach one; ask `snowmint serve` \
         for `sequential` IDs instead. {BUNDLER_ADVICE}"
    )
}

#[cfg(not(target_family = "wasm"))]
mod native {
    use crate::binding::options::Given;
    use crate::binding::{Naming, Value};
    use crate::error::{Result, bail};
    use crate::{Blocks, BlocksBuilder};

    /// Every option, in snake case.
    pub const OPTIONS: &[&str] =
        &["block_size", "start", "step", "namespace", "acquire_timeout_ms", "lazy"];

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
            _ => builder.lazy(given.flag()?),
        };
        Ok(())
    }

    /// Checks the arguments without waiting for anything. Polling does the rest.
    pub fn start(builder: BlocksBuilder, store: Value, name: Value) -> Result<Blocks> {
        match (store, name) {
            (Value::Text(store), Value::Text(name)) => builder.begin(store, name),
            (Value::Text(_), other) => {
                bail!(InvalidArgument, "the counter's name must be a string, not {other}")
            }
            (other, _) => bail!(
                InvalidArgument,
                r#"a counter needs a store, and {other} is not one; pass "local", "file:///dir" or a store's URL"#
            ),
        }
    }
}
