//! Every store, used through the public API, on real servers that each test starts for itself.
//!
//! A test's name ends in its store, so `cargo test -p snowmint-store-tests ::redis` runs one.

/// Makes a test of each function for each of the stores that it is given.
macro_rules! on_stores {
    (@tests $name:ident [$($test:ident: $kind:ident),*]) => {$(
        #[test]
        fn $test() {
            crate::support::on(snowmint_store_tests::Kind::$kind, super::$name);
        }
    )*};
    ($stores:tt $($(#[$doc:meta])* fn $name:ident($kind:ident: Kind) $body:block)*) => {$(
        $(#[$doc])*
        fn $name($kind: Kind) $body

        mod $name {
            on_stores!(@tests $name $stores);
        }
    )*};
}

macro_rules! on_every_store {
    ($($tests:tt)*) => {
        on_stores! {
            [
                files: Files, etcd: Etcd, mariadb: MariaDb, mysql: MySql, postgres: Postgres,
                redis: Redis, zookeeper: ZooKeeper
            ]
            $($tests)*
        }
    };
}

/// For what a folder does not have: hosts, connections, passwords and certificates.
macro_rules! on_every_network_store {
    ($($tests:tt)*) => {
        on_stores! {
            [
                etcd: Etcd, mariadb: MariaDb, mysql: MySql, postgres: Postgres, redis: Redis,
                zookeeper: ZooKeeper
            ]
            $($tests)*
        }
    };
}

macro_rules! on_mysql_and_mariadb {
    ($($tests:tt)*) => {
        on_stores! { [mariadb: MariaDb, mysql: MySql] $($tests)* }
    };
}

mod access;
#[path = "../../core/alone.rs"]
mod alone;
mod blocks;
mod child;
mod contention;
mod etcd;
mod format;
mod hosts;
mod last_release;
mod mysql;
mod operators;
mod outages;
mod passwords;
mod postgres;
mod postgres_security;
mod processes;
mod redis;
mod refusals;
mod replies;
mod schemas;
mod support;
mod traffic;
mod urls;
mod zookeeper;
