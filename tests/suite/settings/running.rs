//! Settings whose effect shows only beside code from another compiler, or in the linker.

use std::fs;

use anyhow::{Result, ensure};
use passlens_harness::machine::{HOST, Machine, aarch64, arm};
use passlens_harness::process::{Run, limited, tool};
use passlens_harness::{check_all, tempdir};

use super::{llc, source};

/// Links our code for `NAME.ll` with gcc's for `NAME.c`, whose `main` says what is wrong and then fails.
fn run_beside_c(name: &str, gcc_flags: &str, features: &str) -> Result<()> {
    let (folder, ir) = (tempdir()?, fs::read_to_string(source(&format!("{name}.ll")))?);
    let output = llc(&ir, |options| options.features = Some(features.into()))?;
    ensure!(output.diagnostics.is_empty(), "{:?}", output.diagnostics);
    let (assembly, program) = (folder.path().join("ours.s"), folder.path().join("program"));
    fs::write(&assembly, output.text)?;
    let mut gcc = tool("gcc");
    gcc.arg(source(&format!("{name}.c"))).arg(HOST.assemble(&assembly)?).args(gcc_flags.split(' '));
    gcc.arg("-o").arg(&program).succeed()?;
    limited(60, &program).succeed().map(drop)
}

#[test]
fn each_function_passes_vectors_as_its_own_features_say() -> Result<()> {
    run_beside_c("vector-arguments", "-O1 -mavx", "")
}

#[test]
fn code_without_sse_leaves_the_vector_registers_alone() -> Result<()> {
    run_beside_c("no-sse", "-O1", "-sse,+soft-float")
}

#[test]
fn constrained_operations_round_and_raise_as_c_does() -> Result<()> {
    check_all(["", "+avx2,+fma"], |features| run_beside_c("constrained", "-O0 -frounding-math -lm", features))
}

#[test]
fn constrained_operations_round_and_raise_as_c_does_on_aarch64() -> Result<()> {
    let (folder, machine) = (tempdir()?, aarch64::A53);
    // `long double` and `FE_UPWARD` differ from x86's.
    let changes = [("x86_fp80", "fp128"), ("f80", "f128"), ("fesetround(i32 2048)", "fesetround(i32 4194304)")];
    let ir = changes.iter().fold(fs::read_to_string(source("constrained.ll"))?, |ir, (old, new)| ir.replace(old, new));
    let (assembly, program) = (folder.path().join("ours.s"), folder.path().join("program"));
    fs::write(&assembly, llc(&ir, |options| options.target = Some(machine.triple().into()))?.text)?;
    let mut gcc = machine.gcc()?;
    gcc.arg(source("constrained.c")).arg(assembly).args(["-frounding-math", "-lm", "-o"]).arg(&program).succeed()?;
    let outcome = machine.run(&program, &[])?;
    ensure!(outcome.status == 0, "{outcome:?}");
    Ok(())
}

#[test]
fn a_sequentially_consistent_float_store_comes_before_a_later_load() -> Result<()> {
    run_beside_c("store-buffer", "-O1 -pthread", "")
}

#[test]
fn the_linker_finds_each_variable_in_its_section() -> Result<()> {
    run_beside_c("sections", "-O1 -fuse-ld=lld -B/usr/lib/llvm-22/bin -Wl,--gc-sections,-z,start-stop-gc", "")
}

#[test]
fn no_other_library_supplies_a_hidden_declaration() -> Result<()> {
    let ir = "@maybe = extern_weak hidden global i32\n@address = global ptr @maybe";
    run_against_library(ir, "int maybe; extern int *address; int main(void) { return address != 0; }")
}

#[test]
fn functions_for_different_arm_cpus_share_a_file() -> Result<()> {
    let ir = r#"
        target triple = "thumbv7em-none-eabihf"
        define i32 @main() "target-cpu"="cortex-m4" {
          %r = call i32 @halve(i32 84)
          ret i32 %r
        }
        define i32 @halve(i32 %n) "target-cpu"="cortex-m7" {
          %f = sitofp i32 %n to double
          %h = fmul double %f, 0.5
          %r = fptosi double %h to i32
          ret i32 %r
        }"#;
    let (folder, assembly) = (tempdir()?, llc(ir, |_| {})?.text);
    ensure!(assembly.contains("vmul.f64"), "{assembly}");
    let path = folder.path().join("a.s");
    fs::write(&path, assembly)?;
    tool("arm-none-eabi-as").arg(&path).arg("-o").arg(path.with_extension("gnu.o")).succeed()?;
    ensure!(arm::M7.execute(&path)?.status == 42);
    Ok(())
}

#[test]
fn a_stack_protector_works_without_a_c_library() -> Result<()> {
    let ir = r#"
        target triple = "x86_64-unknown-none-elf"
        module asm ".globl _start; _start: call guarded; mov %eax, %edi; mov $60, %eax; syscall"
        module asm ".globl __stack_chk_fail; __stack_chk_fail: ud2"
        @__stack_chk_guard = global i64 77
        define dso_local i32 @guarded() sspreq {
          ret i32 0
        }"#;
    let folder = tempdir()?;
    fs::write(folder.path().join("a.s"), llc(ir, |_| {})?.text)?;
    tool("gcc").args(["-nostdlib", "-static", "a.s"]).current_dir(folder.path()).succeed()?;
    limited(10, "./a.out").current_dir(folder.path()).succeed().map(drop)
}

/// Optimises `ir` into a shared library, and runs a C program against it.
fn run_against_library(ir: &str, main: &str) -> Result<()> {
    let folder = tempdir()?;
    fs::write(folder.path().join("ours.s"), llc(ir, |options| options.passes = Some("O2".into()))?.text)?;
    fs::write(folder.path().join("main.c"), main)?;
    for arguments in ["-shared ours.s -o ours.so", "-fno-builtin -rdynamic main.c ./ours.so"] {
        tool("gcc").args(arguments.split(' ')).current_dir(folder.path()).succeed()?;
    }
    limited(10, "./a.out").current_dir(folder.path()).succeed().map(drop)
}

#[test]
fn a_program_can_interpose_a_function_and_a_constant() -> Result<()> {
    let ir = r#"
        @base = constant i32 1
        define i32 @step() {
          ret i32 2
        }
        define i32 @total() {
          %base = load i32, ptr @base
          %step = call i32 @step()
          %r = add i32 %base, %step
          ret i32 %r
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !"SemanticInterposition", i32 1}"#;
    let main = "const int base = 30; int step(void) { return 12; } int total(void);
                int main(void) { return total() != 42; }";
    run_against_library(ir, main)
}

#[test]
fn a_routine_that_is_not_the_librarys_is_called() -> Result<()> {
    let ir = r#"
        @text = private constant [3 x i8] c"ab\00"
        declare i32 @abs(i32)
        declare i64 @strlen(ptr)
        define i32 @by_caller() "no-builtin-abs" {
          %r = call i32 @abs(i32 -1)
          ret i32 %r
        }
        define i64 @by_call() {
          %r = call i64 @strlen(ptr @text) nobuiltin
          ret i64 %r
        }"#;
    let main = "int abs(int n) { return 20; } unsigned long strlen(const char *text) { return 22; }
                int by_caller(void); long by_call(void); int main(void) { return by_caller() + by_call() != 42; }";
    run_against_library(ir, main)
}
