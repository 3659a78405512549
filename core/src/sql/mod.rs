//! Minting inside PostgreSQL, for `snowmint sql`. `templates/minting.sql` says why no ID repeats.
//!
//! **Not for other programs**: anything here may change in any release.

mod database;
mod installer;
mod pool;
mod schema;
mod state;
mod template;

pub use self::installer::{Installed, Target, Uninstalled, install, uninstall};
pub use self::template::script;
