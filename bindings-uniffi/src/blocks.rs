//! Small dense numbers from a named counter.

use snowmint::binding::{self, Naming, Value};

use crate::direct::address_of;
use crate::error::{SnowmintError, boundary};
use crate::values::{batch, integer, signed};

/// The options of a counter. What is left out has its default.
#[derive(uniffi::Record)]
pub struct BlocksOptions {
    #[uniffi(default = None)]
    block_size: Option<i64>,
    #[uniffi(default = None)]
    start: Option<i64>,
    #[uniffi(default = None)]
    step: Option<i64>,
    #[uniffi(default = None)]
    namespace: Option<String>,
    #[uniffi(default = None)]
    acquire_timeout_ms: Option<i64>,
    #[uniffi(default = None)]
    lazy: Option<bool>,
    #[uniffi(default = None)]
    token: Option<String>,
}

impl BlocksOptions {
    fn builder(&self) -> snowmint::Result<snowmint::BlocksBuilder> {
        let values = [
            ("blockSize", self.block_size.map(integer)),
            ("start", self.start.map(integer)),
            ("step", self.step.map(integer)),
            ("namespace", self.namespace.as_deref().map(Value::Text)),
            ("acquireTimeoutMs", self.acquire_timeout_ms.map(integer)),
            ("lazy", self.lazy.map(Value::Bool)),
            ("token", self.token.as_deref().map(Value::Text)),
        ];
        let mut builder = snowmint::Blocks::builder();
        for (name, value) in values {
            if let Some(value) = value {
                binding::blocks::set_option(&mut builder, name, value, Naming::Camel)?;
            }
        }
        Ok(builder)
    }
}

/// Small dense numbers from a named counter in a store. There may be gaps, but never a repeat.
#[derive(uniffi::Object)]
pub struct Blocks(snowmint::Blocks);

#[uniffi::export]
impl Blocks {
    /// The counter `name` of `local`, `file:///dir` or the URL of a store or of nodes.
    #[uniffi::constructor]
    fn new(store: &str, name: &str, options: BlocksOptions) -> Result<Self, SnowmintError> {
        boundary(|| options.builder()?.open(store, name).map(Self))
    }

    /// The counter `name` over several stores, which take turns. One that is down is skipped.
    #[uniffi::constructor]
    fn several(
        stores: Vec<String>,
        name: &str,
        options: BlocksOptions,
    ) -> Result<Self, SnowmintError> {
        boundary(|| options.builder()?.open_several(&stores, name).map(Self))
    }

    /// The next number. With none in hand it waits for one attempt to fetch a block.
    fn next(&self) -> Result<i64, SnowmintError> {
        boundary(|| self.0.next_id().map(signed))
    }

    /// The next number, or nothing where `next` would wait.
    fn try_next(&self) -> Result<Option<i64>, SnowmintError> {
        boundary(|| Ok(self.0.try_next_id()?.map(signed)))
    }

    /// The next `count` numbers, at most 10,000,000.
    fn batch(&self, count: i32) -> Result<Vec<i64>, SnowmintError> {
        boundary(|| batch(count, |numbers| self.0.fill(numbers)))
    }

    /// For the JVM's direct calls, and for nothing else. It holds while this object lives.
    fn address(&self) -> i64 {
        address_of::<snowmint::Blocks>(&self.0)
    }

    /// Gives up the numbers in hand, which become a gap.
    fn close(&self) -> Result<(), SnowmintError> {
        boundary(|| {
            self.0.close();
            Ok(())
        })
    }
}
