//! Functions that never touch their large frames recurse towards a guard page with more memory below it. With stack
//! probes each faults in that page, from wherever in a page it starts.

use std::fs;

use anyhow::{Context, Result, ensure};
use passlens_harness::machine::{self, HOST, Machine};
use passlens_harness::process::{Run, tool};
use passlens_harness::{passlens, tempdir};

/// Prints the index of each function that missed the guard page.
const DRIVER: &str = r#"
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, SIDE = 1 << 19 };
extern void (*functions[])(void);
static sigjmp_buf back;
static char *volatile fault, spare[1 << 16];

static void note(int signal, siginfo_t *info, void *context) { fault = info->si_addr; siglongjmp(back, 1); }

int main(void) {
  char *all = mmap(0, 4 * SIDE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *guard = all + 2 * SIDE;
  mprotect(guard - SIDE, SIDE, PROT_READ | PROT_WRITE);
  mprotect(guard + PAGE, SIDE, PROT_READ | PROT_WRITE);
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  for (volatile int index = 0; functions[index]; index++)
    for (volatile int start = 0; start < 20 * PAGE; start += 208) {
      ucontext_t context;
      getcontext(&context);
      context.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = SIDE - start};
      makecontext(&context, functions[index], 0);
      if (!sigsetjmp(back, 1)) setcontext(&context);
      if (fault < guard || fault >= guard + PAGE) { printf("%d\n", index); break; }
    }
}
"#;

/// Touches each page of the `rax` bytes below its caller's stack pointer.
const ROUTINE: &str = r#"module asm "probe: push %rcx; push %rax; lea 24(%rsp), %rcx; 1: cmp $4096, %rax; jb 2f"
module asm "sub $4096, %rcx; test %rcx, (%rcx); sub $4096, %rax; jmp 1b"
module asm "2: sub %rax, %rcx; test %rcx, (%rcx); pop %rax; pop %rcx; ret"
"#;

/// The ways of making a frame, each the start of a function that defines `%object`.
fn frames() -> Vec<String> {
    let mut frames = Vec::new();
    for bytes in [2000, 4080, 4096, 9000, 16384, 70000] {
        for align in [8, 64, 8192] {
            frames.push(format!("  %object = alloca [{bytes} x i8], align {align}\n"));
            frames.push(format!(
                "  %bytes = load volatile i32, ptr @zero\n  %count = add i32 %bytes, {bytes}\n  \
                 %object = alloca i8, i32 %count, align {align}\n"
            ));
        }
    }
    frames
}

/// The frames that stepped over the guard page.
fn misses(machine: &dyn Machine, prelude: &str, attributes: &str) -> Result<Vec<String>> {
    let (folder, frames) = (tempdir()?, frames());
    let mut text = format!("{prelude}@zero = internal global i32 0\n@seen = internal global ptr null\n");
    for (index, frame) in frames.iter().enumerate() {
        text += &format!(
            "define internal void @f{index}() {attributes} {{\n{frame}  store volatile ptr %object, ptr @seen\n  \
             call void @f{index}()\n  ret void\n}}\n"
        );
    }
    let entries: String = (0..frames.len()).map(|index| format!("ptr @f{index}, ")).collect();
    text += &format!("@functions = global [{} x ptr] [{entries}ptr null]\n", frames.len() + 1);
    let [input, assembly, driver, object, program] =
        ["frames.ll", "frames.s", "driver.c", "driver.o", "program"].map(|name| folder.path().join(name));
    fs::write(&input, text)?;
    fs::write(&driver, DRIVER)?;
    tool(passlens()).arg("llc").args(machine.flags()).arg(&input).arg("-o").arg(&assembly).succeed()?;
    tool("clang-22").args(machine.clang_flags()).arg("-c").arg(&driver).arg("-o").arg(&object).succeed()?;
    machine.link(&[machine.assemble(&assembly)?, object], &program)?;
    let outcome = machine.run(&program, &[])?;
    ensure!(outcome.status == 0, "the driver exits with {}", outcome.status);
    outcome.stdout.lines().map(|line| frames.get(line.parse::<usize>()?).cloned().context("an index")).collect()
}

fn check(machine: &dyn Machine, prelude: &str, attributes: &str) -> Result<()> {
    let misses = misses(machine, prelude, attributes)?;
    ensure!(misses.is_empty(), "these step over the guard page:\n{}", misses.join("\n"));
    Ok(())
}

#[test]
fn probes_in_line_hit_the_guard_page() -> Result<()> {
    check(&HOST, "", r#""probe-stack"="inline-asm""#)?;
    check(machine::with_cpu("cortex-a53")?, "", r#""probe-stack"="inline-asm""#)?;
    check(machine::with_cpu("cortex-a15")?, "", r#""probe-stack"="inline-asm""#)
}

#[test]
fn a_probing_routine_hits_the_guard_page() -> Result<()> {
    check(&HOST, ROUTINE, r#""probe-stack"="probe""#)
}

#[test]
fn frames_without_probes_miss_it() -> Result<()> {
    ensure!(!misses(&HOST, "", "")?.is_empty(), "the driver notices nothing");
    Ok(())
}
