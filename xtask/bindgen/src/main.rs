//! `xtask-bindgen WASM DIRECTORY NAME` writes `NAME.js` and `NAME_bg.wasm`. Using wasm-bindgen as a library keeps its
//! version in step with the crates', through the one lock file.
//!
//! A binary that was linked with `--emit-relocs` is also shrunk, and its [`parts`] go to `NAME_PART.wasm`.

mod duplicates;
mod glue;
mod growth;
mod links;
mod locals;
mod locations;
mod module;
mod name;
mod parts;
mod reach;
mod split;
mod write;

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

use crate::links::Links;
use crate::module::Module;
use crate::parts::Part;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [wasm, directory, name] = arguments.as_slice() else { bail!("usage: xtask-bindgen WASM DIRECTORY NAME") };
    let directory = Path::new(directory);
    let mut linked = fs::read(wasm)?;
    let mut links = Links::read(&linked)?;
    if let Some(links) = &mut links {
        locations::forget(&mut linked, links);
    }
    Bindgen::new()
        .input_bytes(name, linked)
        .web(true)?
        .omit_default_module_path(true)
        .demangle(false)
        .remove_name_section(links.is_none())
        .remove_producers_section(true)
        .generate(directory)?;
    let parts = if links.is_some() { parts::of(name) } else { &[] };
    if let Some(links) = links {
        shrink_and_split(directory, name, &links, parts)?;
    }
    glue::offer_parts(directory, name, parts)
}

fn shrink_and_split(directory: &Path, name: &str, links: &Links, parts: &[Part]) -> Result<()> {
    let main_path = directory.join(format!("{name}_bg.wasm"));
    let mut module = Module::read(&fs::read(&main_path)?, links)?;
    growth::grow_in_large_steps(&mut module);
    duplicates::merge(&mut module, parts);
    let split = split::split(&mut module, parts);
    fs::write(main_path, write::main(&module, &split.main)?)?;
    for (part, share) in parts.iter().zip(&split.parts) {
        fs::write(directory.join(part.file(name)), write::part(&module, share)?)?;
    }
    Ok(())
}
