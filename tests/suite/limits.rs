//! Small input that asks for huge work is handled or refused, within a cap on memory and time.

use std::fs;

use anyhow::{Result, ensure};
use passlens_harness::process::{Run, limited};
use passlens_harness::{check_all, passlens, tempdir};

fn operation(opcode: &str, ty: &str) -> String {
    format!(
        "define void @f(ptr %p, ptr %q) {{\n  %a = load {ty}, ptr %p\n  %b = load {ty}, ptr %q\n  \
         %r = {opcode} {ty} %a, %b\n  store {ty} %r, ptr %p\n  ret void\n}}\n"
    )
}

/// Each function calls the one before it twice.
fn doubling_calls(attribute: &str) -> String {
    let mut ir = "declare void @f0()\n".to_owned();
    for level in 1..40 {
        let call = format!("  call void @f{}()\n", level - 1);
        ir += &format!("define void @f{level}() {attribute} {{\n{call}{call}  ret void\n}}\n");
    }
    ir
}

/// Sums `%n` words in a loop that asks to be unrolled `count` times.
fn unrolled_sum(count: u32) -> String {
    format!(
        "define i32 @f(ptr %p, i64 %n) {{\nentry:\n  br label %loop\nloop:\n  \
         %i = phi i64 [ 0, %entry ], [ %next, %loop ]\n  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]\n  \
         %at = getelementptr i32, ptr %p, i64 %i\n  %word = load i32, ptr %at\n  %added = add i32 %sum, %word\n  \
         %next = add i64 %i, 1\n  %more = icmp ne i64 %next, %n\n  br i1 %more, label %loop, label %end, !llvm.loop !0\n\
         end:\n  ret i32 %added\n}}\n!0 = distinct !{{!0, !1}}\n!1 = !{{!\"llvm.loop.unroll.count\", i32 {count}}}\n"
    )
}

#[test]
fn huge_work_is_done_or_refused() -> Result<()> {
    let inputs = [
        operation("mul", "i8388607"),
        operation("udiv", "i8388607"),
        operation("add", "<1000000 x i8>"),
        "define i8388607 @f() {\n  %r = sdiv i8388607 -3, 7\n  ret i8388607 %r\n}\n".into(),
        "@g = global [1099511627776 x i8] zeroinitializer\n".into(),
        "@g = global <1000000000 x i8> splat (i8 1)\n".into(),
        "define void @f(ptr %p) {\n  store [1099511627776 x i8] zeroinitializer, ptr %p\n  ret void\n}\n".into(),
        doubling_calls(""),
        doubling_calls("alwaysinline"),
        unrolled_sum(i32::MAX as u32),
    ];
    let cases = inputs.iter().flat_map(|ir| ["x86-64", "aarch64", "arm", "amdgpu", "bpf"].map(|target| (ir, target)));
    check_all(cases, |(ir, target)| {
        let folder = tempdir()?;
        fs::write(folder.path().join("input.ll"), ir)?;
        let script = r#"set -o pipefail; ulimit -v 2000000; "$0" opt -O2 "$1" input.ll | "$0" llc "$1" -o output.s"#;
        let mut command = limited(120, "bash");
        command.current_dir(&folder).args(["-c", script]).arg(passlens()).arg(format!("-mtriple={target}"));
        let outcome = command.outcome()?;
        let is_refused = outcome.status == 1 && outcome.stderr.contains("error: ");
        let is_fine = outcome.status == 0 || is_refused && !outcome.stderr.contains("internal error");
        ensure!(is_fine, "{outcome:?} for {target}:\n{ir}");
        Ok(())
    })
}
