//! Builds the site into `dist/`, and the npm package's files into `www/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use passlens_harness::process::{Run, tool};
use passlens_harness::root;

use crate::flags::Flags;
use crate::shell;

const WASM: &str = "wasm32-unknown-unknown";
/// Each is the crate `passlens-NAME`, and a download of its own.
const BINARIES: [&str; 4] = ["page", "worker", "checker", "demangler"];
const BUNDLE: &str = "npm run --silent bundle";

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Dev,
    Shipped,
}

pub fn build(flags: &Flags) -> Result<()> {
    compile(if flags.get("dev").is_some() { Profile::Dev } else { Profile::Shipped })?;
    if flags.get("without-clang").is_some() {
        shell(&format!("PASSLENS_WITHOUT_CLANG=1 {BUNDLE}"))
    } else {
        shell(BUNDLE)
    }
}

/// Unless that was done since the lock file last changed.
pub fn install_node_packages() -> Result<()> {
    let modified = |path| fs::metadata(root().join(path)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") { shell("npm ci") } else { Ok(()) }
}

pub fn install_wasm_target() -> Result<()> {
    let libraries = tool("rustc").args(["--print=target-libdir", "--target", WASM]).succeed()?;
    if Path::new(libraries.trim()).exists() { Ok(()) } else { shell(&format!("rustup target add {WASM}")) }
}

pub fn build_with(profile: Profile) -> Result<()> {
    compile(profile)?;
    shell(BUNDLE)
}

/// Writes the WebAssembly, its bindings and its licences to `target/site/`.
fn compile(profile: Profile) -> Result<()> {
    install_node_packages()?;
    install_wasm_target()?;
    shell(&compile_command(profile))?;
    shell("cargo build --package xtask-bindgen")?;
    let folder = if profile == Profile::Dev { "debug" } else { "wasm" };
    for name in BINARIES {
        shell(&format!("target/debug/xtask-bindgen target/{WASM}/{folder}/passlens_{name}.wasm target/site {name}"))?;
    }
    Ok(fs::write(root().join("target/site/licences.txt"), licences(&packages())?)?)
}

pub fn compile_command(profile: Profile) -> String {
    let flags = if profile == Profile::Dev { "--profile dev" } else { "--profile wasm --config .cargo/shipped.toml" };
    format!("cargo build --target {WASM} {flags} {}", packages())
}

fn packages() -> String {
    BINARIES.map(|name| format!("--package passlens-{name}")).join(" ")
}

pub fn serve(flags: &Flags) -> Result<()> {
    build(flags)?;
    let port: u16 = flags.get("port").unwrap_or("8080").parse().context("--port takes a number")?;
    shell(&format!("node www/lib/serve.js --port {port} dist"))
}

pub fn compare_with_native(flags: &Flags) -> Result<()> {
    let [folder] = flags.words[..] else { anyhow::bail!("name one folder of IR") };
    flags.build_compiler("release")?;
    build_with(Profile::Shipped)?;
    let mut npm = std::process::Command::new("npm");
    npm.args(["run", "--silent", "parity"]).current_dir(root());
    let status =
        npm.env("FOLDER", std::path::absolute(folder)?).env("PASSLENS", passlens_harness::passlens()).status()?;
    anyhow::ensure!(status.success(), "the two builds differ");
    Ok(())
}

/// The notices of the crates that end up in the downloads. Crates with the same text share one copy of it.
fn licences(packages: &str) -> Result<String> {
    let cargo = |line: &str| tool("cargo").current_dir(root()).args(line.split(' ')).succeed();
    let tree = cargo(&format!("tree --target {WASM} --edges normal,no-proc-macro --prefix none {packages}"))?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect();
    let metadata: serde_json::Value =
        serde_json::from_str(&cargo(&format!("metadata --format-version=1 --filter-platform {WASM}"))?)?;

    let mut users_by_text: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in metadata["packages"].as_array().context("a list of packages")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !linked.contains(&name) {
            continue;
        }
        let mut texts = notices_in(&Path::new(field("manifest_path")).with_file_name(""))?;
        texts.extend(texts.is_empty().then(|| format!("Under {}.", field("license"))));
        texts.into_iter().for_each(|text| users_by_text.entry(text).or_default().push(name.clone()));
    }
    let own = notices_in(root())?.into_iter().map(|text| (text, vec!["passlens".to_owned()]));
    Ok(own.chain(users_by_text).map(|(text, users)| format!("## {}\n\n{text}\n\n", users.join(", "))).collect())
}

fn notices_in(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if path.is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
            texts.push(String::from_utf8_lossy(&fs::read(path)?).trim().to_owned());
        }
    }
    texts.sort();
    Ok(texts)
}
