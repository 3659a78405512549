//! Node's name for a platform, which names its addon's file and package.

use std::env::consts;
use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};

/// Node's `process.platform` and `process.arch`, and `musl` where that is the C library.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Platform {
    pub system: String,
    pub processor: String,
    is_musl: bool,
}

impl Platform {
    /// That of this machine.
    pub fn own() -> Self {
        let system = match consts::OS {
            "macos" => "darwin",
            "windows" => "win32",
            same => same,
        };
        let processor = match consts::ARCH {
            "x86_64" => "x64",
            "x86" => "ia32",
            "aarch64" => "arm64",
            "powerpc64" => "ppc64",
            "loongarch64" => "loong64",
            same => same,
        };
        let is_musl = cfg!(target_env = "musl");
        Self { system: system.into(), processor: processor.into(), is_musl }
    }

    /// For the `libc` field of a package. npm refuses a package that has one on any other system.
    pub fn c_library(&self) -> Option<&'static str> {
        (self.system == "linux").then_some(if self.is_musl { "musl" } else { "glibc" })
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        };
        let without_library = name.strip_suffix("-musl");
        match without_library.unwrap_or(name).split_once('-') {
            Some((system, processor)) if is_word(system) && is_word(processor) => Ok(Self {
                system: system.into(),
                processor: processor.into(),
                is_musl: without_library.is_some(),
            }),
            _ => bail!("{name:?} is not a Node platform, such as linux-x64 or linux-arm64-musl"),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let library = if self.is_musl { "-musl" } else { "" };
        write!(f, "{}-{}{library}", self.system, self.processor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_the_package_would_look_for_is_a_platform() {
        for name in [&Platform::own().to_string(), "linux-x64-musl", "win32-x64"] {
            assert_eq!(name.parse::<Platform>().unwrap().to_string(), name);
        }
        for name in ["", "linux", "linux-musl", "linux-x64-gnu", "linux-x86_64"] {
            assert!(name.parse::<Platform>().is_err(), "{name}");
        }
    }
}
