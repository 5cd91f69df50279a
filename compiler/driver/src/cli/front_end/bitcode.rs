//! LLVM's bitcode, which clang or `llvm-dis` prints as text.

use std::process::{Command, Stdio};

use super::scratch;
use super::tool::{self, CLANG, LLVM_DIS};
use crate::Failed;
use crate::input::Contents;

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Apple's tools put a header of their own first.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const PRINT: [&str; 8] =
    ["-S", "-emit-llvm", "-O0", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-o", "-"];
/// clang puts its own machine in the place of the module's. This is one that every clang knows and no input is for.
const STAND_IN: &str = "--target=xcore";
/// The lines of a module that name its machine, and what the linker calls them.
const MACHINE_LINES: [(&str, &str); 2] = [("target datalayout", "data layouts"), ("target triple", "target triples")];

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

pub fn disassemble(bitcode: &Contents) -> Result<String, Failed> {
    let bytes = bitcode.bytes_for_tools()?;
    let Some(mut clang) = CLANG.find() else {
        let mut llvm_dis = LLVM_DIS.find().ok_or_else(|| CLANG.missing(bitcode, "LLVM bitcode", "llvm-dis"))?;
        return tool::ir_from(llvm_dis.args(["-o", "-", "-"]), &bytes, bitcode);
    };
    clang.arg(STAND_IN).args(PRINT).args(["-Wno-override-module", "-x", "ir", "-"]);
    let mut text = tool::ir_from(&mut clang, &bytes, bitcode)?;
    let complaints = complaints_on_linking(Command::new(clang.get_program()), &bytes)?;
    for (key, words) in MACHINE_LINES {
        text = with_line(&text, key, own_value(&complaints, words));
    }
    Ok(text)
}

/// clang names a module's machine only when it links that module to one for another.
fn complaints_on_linking(mut clang: Command, bytes: &[u8]) -> Result<String, Failed> {
    const FILE: &str = "input.bc";
    let scratch = scratch::holding(&[(FILE, bytes)])?;
    clang.args([STAND_IN, "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-", "-x", "c", "-"]);
    clang.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]).arg(scratch.path().join(FILE));
    Ok(passlens::decode(tool::run(clang.stderr(Stdio::piped()), &[])?.stderr))
}

/// From `… different WORDS: 'FILE' is 'VALUE' whereas …`.
fn own_value<'a>(complaints: &'a str, words: &str) -> Option<&'a str> {
    let (_, complaint) = complaints.split_once(&format!("different {words}: "))?;
    let (_, rest) = complaint.split_once("' is '")?;
    rest.split('\'').next().filter(|value| !value.is_empty())
}

/// Gives the line `key = "…"` this value, or with none removes it.
fn with_line(text: &str, key: &str, value: Option<&str>) -> String {
    let Some((before, rest)) = text.split_once(&format!("\n{key} = ")) else { return text.to_owned() };
    let (_, after) = rest.split_once('\n').unwrap_or_default();
    let line = value.map(|value| format!("{key} = \"{value}\"\n")).unwrap_or_default();
    format!("{before}\n{line}{after}")
}
