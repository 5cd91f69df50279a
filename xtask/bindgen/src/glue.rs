//! Adds two exports to wasm-bindgen's script: `parts`, and `partLoader`, whose `load` must be set before `init`.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::parts::Part;
use crate::split::LOADER;

pub fn offer_parts(directory: &Path, binary: &str, parts: &[Part]) -> Result<()> {
    let path = directory.join(format!("{binary}.js"));
    let script = fs::read_to_string(&path)?;
    let own_imports = format!("\"./{binary}_bg.js\": import0,");
    ensure!(script.contains(&own_imports), "wasm-bindgen no longer writes `{own_imports}`");
    let mut script = script.replace(&own_imports, &format!("{own_imports} {}: partLoader,", LOADER.0));
    let mut list = String::new();
    for (index, part) in parts.iter().enumerate() {
        script += &format!("import partUrl{index} from \"./{}?url\";\n", part.file(binary));
        list += &format!("{{ name: \"{}\", url: partUrl{index} }}, ", part.name);
    }
    script += &format!("export const parts = [{list}];\nexport const partLoader = {{}};\n");
    Ok(fs::write(path, script)?)
}
