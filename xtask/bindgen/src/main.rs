//! `xtask-bindgen WASM DIRECTORY NAME` writes `NAME.js` and `NAME_bg.wasm`. Using wasm-bindgen as a library keeps its
//! version in step with the crates', through the one lock file.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [wasm, directory, name] = arguments.as_slice() else { bail!("usage: xtask-bindgen WASM DIRECTORY NAME") };
    Bindgen::new()
        .input_path(wasm)
        .out_name(name)
        .web(true)?
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(directory)
}
