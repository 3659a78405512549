//! What each language offers to the chores. Every method does its own set-up, and is quick
//! when there is nothing to rebuild.

use std::process::Command;

use anyhow::Result;
use xshell::Shell;

use crate::target::Target;

pub trait Language {
    /// The word that selects it on the command line.
    fn name(&self) -> &'static str;

    /// Writes its release package for this machine to `dist/`.
    fn dist(&self, sh: &Shell) -> Result<()>;

    /// Writes its release package for `target` to `dist/`, with the target in its name.
    fn dist_for(&self, sh: &Shell, target: Target) -> Result<()>;

    /// Runs its linters and type checkers.
    fn lint(&self, sh: &Shell) -> Result<()>;
}

/// A language that takes part in the demo, and in the tests in which several share a pool.
pub trait Minting: Language {
    /// Builds its program of `examples/shared-pool`, and returns the command without arguments.
    /// The command is the minting process itself, so a signal reaches it.
    fn minter(&self, sh: &Shell) -> Result<Command>;
}
