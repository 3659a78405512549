//! The platforms that packages are built for, and what each calls its files.

use std::env::consts::ARCH;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

/// A platform. It is written as Rust's name for it, such as `aarch64-unknown-linux-musl`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub processor: &'static str,
    pub system: System,
}

/// An operating system, with its C library.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    Glibc,
    Musl,
    MacOs,
    Mingw,
    Msvc,
    /// Such as FreeBSD, where packages can be built only for the machine itself.
    OtherUnix,
}

impl Target {
    pub const LINUX_X64: Self = Self { processor: "x86_64", system: System::Glibc };
    pub const LINUX_ARM64: Self = Self { processor: "aarch64", system: System::Glibc };
    pub const MUSL_X64: Self = Self { processor: "x86_64", system: System::Musl };
    pub const MUSL_ARM64: Self = Self { processor: "aarch64", system: System::Musl };
    pub const MACOS_X64: Self = Self { processor: "x86_64", system: System::MacOs };
    pub const MACOS_ARM64: Self = Self { processor: "aarch64", system: System::MacOs };
    pub const WINDOWS_GNU: Self = Self { processor: "x86_64", system: System::Mingw };
    pub const WINDOWS_MSVC: Self = Self { processor: "x86_64", system: System::Msvc };

    pub const ALL: [Self; 8] = [
        Self::LINUX_X64,
        Self::LINUX_ARM64,
        Self::MUSL_X64,
        Self::MUSL_ARM64,
        Self::MACOS_X64,
        Self::MACOS_ARM64,
        Self::WINDOWS_GNU,
        Self::WINDOWS_MSVC,
    ];

    /// This machine, which need not be one of [`Self::ALL`].
    pub const HOST: Self = Self {
        processor: ARCH,
        system: if cfg!(target_env = "msvc") {
            System::Msvc
        } else if cfg!(windows) {
            System::Mingw
        } else if cfg!(target_os = "macos") {
            System::MacOs
        } else if cfg!(target_env = "musl") {
            System::Musl
        } else if cfg!(target_os = "linux") {
            System::Glibc
        } else {
            System::OtherUnix
        },
    };

    pub fn is_linux(self) -> bool {
        matches!(self.system, System::Glibc | System::Musl)
    }

    pub fn is_windows(self) -> bool {
        matches!(self.system, System::Mingw | System::Msvc)
    }

    /// The file name of a program.
    pub fn program(self, name: &str) -> String {
        if self.is_windows() { format!("{name}.exe") } else { name.to_owned() }
    }

    /// The file name of a shared library.
    pub fn shared_library(self, name: &str) -> String {
        match self.system {
            System::Mingw | System::Msvc => format!("{name}.dll"),
            System::MacOs => format!("lib{name}.dylib"),
            System::Glibc | System::Musl | System::OtherUnix => format!("lib{name}.so"),
        }
    }

    /// The file name of a static library.
    pub fn static_library(self, name: &str) -> String {
        if self.system == System::Msvc { format!("{name}.lib") } else { format!("lib{name}.a") }
    }

    /// The name of the variable that gives cargo one setting, such as `RUNNER`, for this target.
    pub fn cargo_variable(self, setting: &str) -> String {
        format!("CARGO_TARGET_{self}_{setting}").to_uppercase().replace('-', "_")
    }

    /// Node's name for it, such as `linux-arm64-musl`.
    pub fn node_platform(self) -> String {
        let processor = match self.processor {
            "x86_64" => "x64",
            "aarch64" => "arm64",
            same => same,
        };
        let library = if self.system == System::Musl { "-musl" } else { "" };
        format!("{}-{processor}{library}", self.system_in_node_and_jna())
    }

    /// The folder of a jar in which JNA looks for a library. JNA cannot tell musl from glibc.
    pub fn jna_folder(self) -> String {
        format!("{}-{}", self.system_in_node_and_jna(), self.processor.replace('_', "-"))
    }

    fn system_in_node_and_jna(self) -> &'static str {
        match self.system {
            System::Glibc | System::Musl => "linux",
            System::MacOs => "darwin",
            System::Mingw | System::Msvc => "win32",
            System::OtherUnix => std::env::consts::OS,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = match self.system {
            System::Glibc => "unknown-linux-gnu",
            System::Musl => "unknown-linux-musl",
            System::MacOs => "apple-darwin",
            System::Mingw => "pc-windows-gnu",
            System::Msvc => "pc-windows-msvc",
            System::OtherUnix => std::env::consts::OS,
        };
        write!(f, "{}-{system}", self.processor)
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|target| target.to_string() == name).with_context(|| {
            let names = Self::ALL.map(|target| target.to_string()).join("\n  ");
            format!("`{name}` is not a target; choose one of these:\n  {names}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_has_the_names_that_its_runtimes_look_for() {
        let expected = [
            ("x86_64-unknown-linux-gnu", "linux-x64", "linux-x86-64/libx.so"),
            ("aarch64-unknown-linux-gnu", "linux-arm64", "linux-aarch64/libx.so"),
            ("x86_64-unknown-linux-musl", "linux-x64-musl", "linux-x86-64/libx.so"),
            ("aarch64-unknown-linux-musl", "linux-arm64-musl", "linux-aarch64/libx.so"),
            ("x86_64-apple-darwin", "darwin-x64", "darwin-x86-64/libx.dylib"),
            ("aarch64-apple-darwin", "darwin-arm64", "darwin-aarch64/libx.dylib"),
            ("x86_64-pc-windows-gnu", "win32-x64", "win32-x86-64/x.dll"),
            ("x86_64-pc-windows-msvc", "win32-x64", "win32-x86-64/x.dll"),
        ];
        for (name, node, jna) in expected {
            let target: Target = name.parse().unwrap();
            assert_eq!(target.node_platform(), node);
            assert_eq!(format!("{}/{}", target.jna_folder(), target.shared_library("x")), jna);
        }
    }

    #[test]
    fn an_unknown_target_is_answered_with_the_known_ones() {
        let error = "linux-arm64".parse::<Target>().unwrap_err().to_string();
        assert!(error.contains("aarch64-unknown-linux-gnu"), "{error}");
    }
}
