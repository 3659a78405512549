//! Link options of the shared library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // JNA unloads the library with its class loader, while renewal threads may still run.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
