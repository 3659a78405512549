//! A counter. The addon has a thread that fetches its blocks; for wasm, JavaScript asks a node.

use serde_json::{Value as Json, json};
use snowmint::Result;
use snowmint::binding::Naming;
use snowmint::binding::blocks::{self, Blocks};
use snowmint::binding::remote::{NoResponse, RemoteCounter};

use crate::argument::{Argument, Options};
use crate::leaser::{self, Reply};

pub struct BlocksState {
    pub numbers: Blocks,
    remote: Option<Box<RemoteCounter>>,
}

impl BlocksState {
    pub fn start(stores: &[Argument], name: &Argument, options: &Options) -> Result<Self> {
        let mut builder = Blocks::builder();
        for (name, value) in options {
            blocks::set_option(&mut builder, name, value.value(), Naming::Camel)?;
        }
        let stores = stores.iter().map(|store| blocks::store(store.value()));
        let (stores, name) = (stores.collect::<Result<Vec<_>>>()?, blocks::name(name.value())?);
        #[cfg(not(target_family = "wasm"))]
        return Ok(Self { numbers: blocks::start(builder, &stores, &name)?, remote: None });
        #[cfg(target_family = "wasm")]
        snowmint::binding::remote::start_blocks(builder, &stores, &name)
            .map(|(numbers, remote)| Self { numbers, remote: Some(Box::new(remote)) })
    }

    /// What JavaScript must know to run the counter.
    pub fn describe(&self) -> Json {
        json!({ "needsFetch": self.remote.is_some() })
    }

    /// The request that JavaScript is to send next, if any.
    pub fn step(&mut self) -> Json {
        let request = self.remote.as_mut().and_then(|remote| remote.next_request(&self.numbers));
        json!({ "step": request.map(leaser::describe_post), "held": null })
    }

    /// Takes the outcome of the last step.
    pub fn reply(&mut self, reply: &Reply) {
        if let Some(remote) = &mut self.remote {
            remote.finish(&self.numbers, reply.response().unwrap_or(Err(NoResponse::Failed)));
        }
    }
}
