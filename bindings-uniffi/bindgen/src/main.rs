//! UniFFI's generator. It is slow to compile, so it is a program apart from the chores.

use anyhow::{Result, bail};
use uniffi_bindgen::bindings::{GenerateOptions, TargetLanguage, generate};

fn main() -> Result<()> {
    let [library, config, out_dir] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        bail!("usage: snowmint-bindgen LIBRARY CONFIG FOLDER");
    };
    generate(GenerateOptions {
        languages: vec![TargetLanguage::Kotlin, TargetLanguage::Swift],
        source: library.into(),
        config_override: Some(config.into()),
        out_dir: out_dir.into(),
        ..GenerateOptions::default()
    })
}
