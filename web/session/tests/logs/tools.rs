//! Makes logs with LLVM's own tools.

use std::io::Write;
use std::process::{Command, Stdio};

pub const SAMPLE: &str = include_str!("sample.c");

pub struct Printed {
    pub output: String,
    pub log: String,
}

/// The arguments are separated by spaces.
pub fn run(program: &str, arguments: &str, input: &str) -> Printed {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let ended = child.wait_with_output().unwrap();
    let [output, log] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(ended.status.success(), "{program} {arguments}: {log}");
    Printed { output, log }
}

pub fn unoptimised(source: &str, flags: &str) -> String {
    run("clang-22", &format!("-x c -O2 -Xclang -disable-llvm-passes -S -emit-llvm -o - {flags} -"), source).output
}

pub fn opt(ir: &str, flags: &str) -> String {
    run("opt-22", &format!("-disable-output {flags}"), ir).log
}

pub fn llc(ir: &str, flags: &str) -> String {
    run("llc-22", &format!("-o - {flags}"), ir).log
}

pub fn clang(source: &str, flags: &str, llvm_flags: &str) -> String {
    let forwarded: String = llvm_flags.split_whitespace().map(|flag| format!(" -mllvm {flag}")).collect();
    run("clang-22", &format!("-x c -S -o - {flags}{forwarded} -"), source).log
}

pub fn rustc(source: &str, llvm_flags: &str) -> String {
    let forwarded: String = llvm_flags.split_whitespace().map(|flag| format!(" -Cllvm-args={flag}")).collect();
    run("rustc", &format!("-O -Ccodegen-units=1 --crate-type=lib --emit=llvm-ir=-{forwarded} -"), source).log
}
