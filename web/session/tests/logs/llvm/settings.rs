//! Each setting is honoured or named, and each failure is a diagnostic.

use passlens_protocol::{Diagnostic, JobOutcome, Settings, Severity, Side};

use super::{SCALE, llvm, with_flags};
use crate::reader::Reader;
use crate::tools::{run, unoptimised};

fn refusal(reader: Reader) -> Diagnostic {
    assert!(reader.program.contents.is_none());
    reader.program.diagnostics[0].clone()
}

fn warnings(settings: Settings) -> Vec<String> {
    let diagnostics = Reader::compiling(SCALE, settings, None).program.diagnostics.into_iter();
    diagnostics.filter(|it| it.severity == Severity::Warning).map(|it| it.message).collect()
}

#[test]
fn a_snippet_is_completed_for_the_chosen_target() {
    let snippet = "define i32 @f(i32* %p) {\n  %v = call i32 @g(i32* %p) #3, !dbg !7\n  ret i32 %v\n}";
    for (target, triple) in [("arm", "thumb"), ("bpf", "bpf"), ("amdgpu", "amdgcn")] {
        let mut reader = Reader::compiling(snippet, Settings { target: Some(target.to_owned()), ..llvm() }, None);
        assert_eq!(reader.functions(), ["f"]);
        let module = reader.module("f", "SROAPass", Side::After).unwrap();
        assert!(module.contains(&format!("target triple = \"{triple}")), "{module}");
        assert_eq!(reader.program.contents.unwrap().target, target);
    }
}

#[test]
fn flags_reach_the_passes() {
    let ir = unoptimised("void f(int *a, int n) { for (int i = 0; i < n; i++) a[i]++; }", "");
    let vectorised = |flags| Reader::compiling(&ir, with_flags(flags), None).show("LoopVectorizePass").after.text;
    assert!(vectorised("-DX=1 -mllvm -force-vector-width=16").contains("<16 x i32>"));
    assert!(!vectorised("-fno-vectorize").contains(" x i32>"));
}

#[test]
fn only_what_cannot_apply_is_named() {
    assert_eq!(warnings(with_flags("-Wall -std=c11 -I include -ffast-math -g -Xclang -foo")), [""; 0]);
    assert!(warnings(with_flags("-mllvm -print-after-all"))[0].contains("-print-after-all"));
    assert!(warnings(Settings { disabled_passes: vec!["licm".to_owned()], ..llvm() })[0].contains("do not apply"));
}

#[test]
fn optnone_holds_unless_it_is_ignored() {
    let ir = run("clang-22", "-x c -O0 -S -emit-llvm -o - -", "int f(int x) { return x; }").output;
    let mut reader = Reader::compiling(&ir, llvm(), None);
    assert!(reader.program.diagnostics.iter().any(|note| note.code.as_deref() == Some("optnone")));
    let last = reader.steps.last().unwrap().name.clone();
    assert!(reader.show(&last).after.text.contains("alloca"));
    let reader = Reader::compiling(&ir, Settings { ignore_optnone: true, ..llvm() }, None);
    assert!(reader.changed().contains(&"SROAPass".to_owned()));
}

#[test]
fn what_cannot_run_is_refused_without_a_job() {
    let refused = |ir: &str, settings| {
        let reader = Reader::compiling(ir, settings, None);
        assert!(reader.jobs.is_empty());
        refusal(reader)
    };
    assert_eq!(refused(SCALE, Settings { passes: Some("sroa,gvn".to_owned()), ..llvm() }).code.unwrap(), "pipeline");
    assert_eq!(refused("define void @f() {\n  ret i8 %x\n}", llvm()).line, 2);
    let long = format!("define void @f() {{\n{}  ret void\n}}", "  call void @f()\n".repeat(8000));
    assert!(refused(&long, llvm()).message.contains("8000 instructions"));
}

#[test]
fn a_failure_of_llvm_is_an_error() {
    let error = refusal(Reader::compiling(SCALE, with_flags("-mllvm -no-such-option"), None));
    assert!(error.severity == Severity::Error && error.message.contains("-no-such-option"), "{error:?}");
    let crash = |outcome: &mut JobOutcome| {
        outcome.messages.truncate(outcome.messages.find("*** IR Dump After EarlyCSEPass").unwrap());
        outcome.messages += "LLVM ERROR: out of luck\nStack dump:\n";
        outcome.succeeded = false;
    };
    let error = refusal(Reader::compiling_with_editor(SCALE, llvm(), crash));
    assert_eq!(error.message, "LLVM stopped in the pass after SROAPass: out of luck");
}

#[test]
fn ir_for_another_machine_keeps_its_byte_order_or_is_refused() {
    let code = "@g = constant i32 16909060\ndefine i8 @f() {\n  %v = load i8, ptr @g\n  ret i8 %v\n}\n";
    let layout = "target datalayout = \"E-m:e-i64:64-n32:64\"\n";
    let mut reader = super::open(&format!("{layout}target triple = \"powerpc64-unknown-linux-gnu\"\n{code}"), "f");
    let last = reader.changed().pop().unwrap();
    assert!(reader.show(&last).after.text.contains("ret i8 1\n"));
    let refused = refusal(Reader::compiling(&format!("{layout}{code}"), llvm(), None));
    assert!(refused.message.contains("big-endian"));
}
