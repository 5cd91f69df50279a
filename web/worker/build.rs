//! Gives the compiler more stack than wasm's default of 1 MiB, for input that nests as deeply as it may.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        println!("cargo::rustc-link-arg=-zstack-size=4194304");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
