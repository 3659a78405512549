//! One [`Store`](crate::store::Store) for each kind of server, and the leaser that asks a node.
//! None holds a lease rule.

#[cfg(feature = "etcd")]
pub(crate) mod etcd;
mod file;
#[cfg(feature = "mysql")]
pub(crate) mod mysql;
#[cfg(feature = "__network")]
pub(crate) mod network;
#[cfg(feature = "http")]
mod node;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
#[cfg(feature = "redis")]
pub(crate) mod redis;
#[cfg(test)]
mod tests;
#[cfg(feature = "zookeeper")]
pub(crate) mod zookeeper;

pub(crate) use self::file::FileStore;
#[cfg(feature = "http")]
pub(crate) use self::node::{NodeCounter, NodeLeaser};
