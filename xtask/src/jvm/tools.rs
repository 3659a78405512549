//! The compilers, the linter and the libraries of the JVM.

use std::env::join_paths;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::folder;
use crate::setup;

/// They run on the system's JDK, and so need none from conda-forge.
const KOTLIN: [&str; 3] = ["--no-deps", "kotlin=2.3.20", "ktlint=1.8.0"];

const KTLINT: &str = "libexec/ktlint/ktlint-cli-all.jar";

/// The oldest Java and Kotlin that the jar is for.
pub const JAVA_RELEASE: &str = "11";
const KOTLIN_VERSION: &str = "2.1";

/// These runs are too short to gain from the optimizing compiler.
pub const QUICK_START: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

pub struct Tools {
    prefix: PathBuf,
    pub proguard: PathBuf,
    /// What the jar needs beside it: JNA and Kotlin's standard library.
    pub runtime: [PathBuf; 2],
}

impl Tools {
    pub fn find(sh: &Shell) -> Result<Self> {
        setup::system_program(sh, "javac", "default-jdk-headless")?;
        let [jna, proguard] =
            debian_jars(sh, [("jna", "libjna-java"), ("proguard", "libproguard-java")])?;
        let prefix = setup::conda_environment(sh, "kotlin", &KOTLIN)?;
        let runtime = [jna, prefix.join("libexec/kotlin/lib/kotlin-stdlib.jar")];
        Ok(Self { prefix, proguard, runtime })
    }

    pub fn ktlint(&self, sh: &Shell, folders: &[PathBuf]) -> Result<()> {
        let ktlint = self.prefix.join(KTLINT);
        Ok(cmd!(sh, "java {QUICK_START...} -jar {ktlint} --relative --log-level=warn {folders...}")
            .run()?)
    }

    /// A folder with JNA as Maven has it, out of ktlint's jar. Debian's serves only this machine.
    pub fn jna_for_every_system(&self, sh: &Shell) -> Result<PathBuf> {
        let (jna, ktlint) = (sh.create_dir(folder().join("jna"))?, self.prefix.join(KTLINT));
        let _inside = sh.push_dir(&jna);
        cmd!(sh, "jar --extract --file {ktlint} com/sun/jna").quiet().run()?;
        Ok(jna)
    }

    /// Runs the compiler, unless `out` already holds what it made of the same inputs.
    pub fn kotlinc(
        &self,
        sh: &Shell,
        flags: &[&str],
        class_path: &[PathBuf],
        sources: &[PathBuf],
        out: &Path,
    ) -> Result<()> {
        let kotlinc = self.prefix.join("libexec/kotlin/bin/kotlinc");
        let command =
            cmd!(sh, "{kotlinc} -Werror -no-stdlib -Xjdk-release={JAVA_RELEASE} -d {out}")
                .args(["-language-version", KOTLIN_VERSION, "-api-version", KOTLIN_VERSION])
                .args(flags)
                .arg("-cp")
                .arg(self.search_path(class_path))
                .args(sources)
                .env("JAVA_OPTS", format!("-Xmx1g {}", QUICK_START.join(" ")));

        let mut inputs = DefaultHasher::new();
        (KOTLIN, command.to_string()).hash(&mut inputs);
        for file in sources.iter().chain(class_path) {
            sh.read_binary_file(file)?.hash(&mut inputs);
        }
        let (stamp, inputs) = (out.with_extension("inputs"), inputs.finish().to_string());
        if sh.read_file(&stamp).ok().as_ref() != Some(&inputs) {
            setup::progress(&format!("compiling {} Kotlin files", sources.len()));
            [&stamp, out].into_iter().try_for_each(|stale| sh.remove_path(stale))?;
            command.quiet().run()?;
            sh.write_file(stamp, inputs)?;
        }
        Ok(())
    }

    pub fn javac<'a>(&self, sh: &'a Shell, class_path: &[PathBuf], out: &Path) -> Cmd<'a> {
        // `path` complains of files that the manifests of Debian's jars name.
        let javac = cmd!(sh, "javac -Xlint:all,-path -Werror --release {JAVA_RELEASE} -d {out}");
        javac.arg("-cp").arg(self.search_path(class_path)).quiet()
    }

    pub fn java<'a>(&self, sh: &'a Shell, class_path: &[PathBuf]) -> Cmd<'a> {
        // Cargo puts `target/debug` there, and JNA would prefer a library in it to the jar's.
        cmd!(sh, "java -cp").arg(self.search_path(class_path)).env_remove("LD_LIBRARY_PATH").quiet()
    }

    /// `entries` and the runtime, as one argument.
    pub fn search_path(&self, entries: &[PathBuf]) -> OsString {
        join_paths(entries.iter().chain(&self.runtime)).expect("no path holds a separator")
    }
}

/// The home of a JDK from conda-forge. What it depends on is for windows, fonts and sound.
pub fn jdk(sh: &Shell, release: &str) -> Result<PathBuf> {
    let packages = ["--no-deps", &format!("openjdk={release}")];
    Ok(setup::conda_environment(sh, &format!("jdk-{release}"), &packages)?.join("lib/jvm"))
}

/// Finds each jar, or installs its package when run as root.
pub fn debian_jars<const N: usize>(sh: &Shell, jars: [(&str, &str); N]) -> Result<[PathBuf; N]> {
    let path = |name| PathBuf::from(format!("/usr/share/java/{name}.jar"));
    let missing = || -> Vec<_> {
        jars.iter().filter(|(name, _)| !path(*name).exists()).map(|(_, package)| *package).collect()
    };
    setup::try_install(sh, &missing())?;
    let missing = missing().join(" ");
    ensure!(
        missing.is_empty(),
        "a jar is missing; install it with: sudo apt-get install {missing}"
    );
    Ok(jars.map(|(name, _)| path(name)))
}
