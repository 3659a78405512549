//! Real servers for tests: each gets its own loopback port and temporary folder, and ends when it
//! is dropped. Nothing here knows how snowmint talks to them.

mod api_server;
mod canned;
mod certificates;
mod cluster;
mod faketime;
mod kinds;
mod last_release;
mod load;
mod manual;
mod migration_tools;
mod pasted;
mod pgbouncer;
mod port;
mod process;
mod program;
mod proxy;
mod psql;
mod server;
mod site;
mod url;

pub use self::canned::CannedServer;
pub use self::certificates::Certificates;
pub use self::cluster::EtcdCluster;
pub use self::faketime::tidy_after_faketime;
pub use self::kinds::Kind;
pub use self::last_release::last_release;
pub use self::load::Load;
pub use self::manual::{manual_samples, manual_sql};
pub use self::migration_tools::{alembic_upgrade, drizzle_push};
pub use self::pasted::manual_urls;
pub use self::pgbouncer::PgBouncer;
pub use self::port::{Port, has_ipv6};
pub use self::process::Process;
pub use self::program::{Program, are_installed};
pub use self::proxy::{Loss, Proxy};
pub use self::psql::Psql;
pub use self::server::Server;
pub use self::site::{Identity, PASSWORD, Setup, Tls, USER};
pub use self::url::Url;
