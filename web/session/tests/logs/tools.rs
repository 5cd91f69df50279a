//! Makes logs with LLVM's own tools.

use std::io::Write;
use std::process::{Command, Stdio};

use passlens_protocol::{Job, JobOutcome};

pub const SAMPLE: &str = include_str!("sample.c");

pub struct Printed {
    pub output: String,
    pub log: String,
}

fn start<'a>(program: &str, arguments: impl Iterator<Item = &'a str>, input: &str) -> JobOutcome {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
    // It may have refused its flags, and gone.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let ended = child.wait_with_output().unwrap();
    let [output, messages] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    JobOutcome { succeeded: ended.status.success(), output, messages }
}

/// The arguments are separated by spaces.
pub fn run(program: &str, arguments: &str, input: &str) -> Printed {
    let JobOutcome { succeeded, output, messages: log } = start(program, arguments.split_whitespace(), input);
    assert!(succeeded, "{program} {arguments}: {log}");
    Printed { output, log }
}

/// A native clang stands in for the page's. It has back ends, and lacks `-debug-only`.
pub fn do_job(job: &Job) -> JobOutcome {
    let arguments = job.arguments.join(" ").replace("-mllvm -debug-only=instcombine", "");
    let is_ir = job.file.ends_with(".ll");
    let language = if is_ir { "-x ir" } else { "" };
    let name = if is_ir { String::new() } else { format!("# 1 \"{}\"\n", job.file) };
    start("clang-22", format!("{arguments} {language} - -o -").split_whitespace(), &(name + &job.contents))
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
