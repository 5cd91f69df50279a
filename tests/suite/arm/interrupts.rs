//! A handler of the A profile is entered between any two instructions. The run has no privileges, so an ordinary jump
//! stands in for the return from the exception.

use std::fs;

use anyhow::{Result, ensure};
use passlens_harness::machine;
use passlens_harness::process::{Run, tool};
use passlens_harness::{passlens, tempdir};

/// Enters `handler` as an interrupt request does, on a misaligned stack, and adds up the registers afterwards. `work`
/// overwrites what it may, and stops the program unless its stack is aligned.
const INTERRUPTED: &str = "
    .syntax unified; .thumb; .globl main, work; .type main, %function; .type work, %function
main:
    push {lr}; movs r0, #1; movs r1, #2; movs r2, #4; movs r3, #8; mov r12, #16
    adr lr, 1f + 5; b handler
1:  add r0, r1; add r0, r2; add r0, r3; add r0, r12; pop {pc}
work:
    mov r0, sp; ands r0, #7; it ne; blne abort
    mov r1, r0; mov r2, r0; mov r3, r0; mov r12, r0; bx lr
";

#[test]
fn a_handler_leaves_the_interrupted_code_its_registers() -> Result<()> {
    let (machine, folder) = (machine::with_cpu("cortex-a15")?, tempdir()?);
    let [input, assembly] = ["handler.ll", "handler.s"].map(|name| folder.path().join(name));
    let head = r#"define internal void @handler() alignstack(8) "interrupt"="IRQ""#;
    fs::write(&input, format!("declare void @work()\n{head} {{\n  tail call void @work()\n  ret void\n}}\n"))?;
    tool(passlens()).arg("llc").args(machine.flags()).arg(&input).arg("-o").arg(&assembly).succeed()?;
    let compiled = fs::read_to_string(&assembly)?.replace("subs pc, lr, #4", "sub lr, lr, #4; bx lr");
    fs::write(&assembly, format!("{compiled}\n.text\n{INTERRUPTED}"))?;
    let status = machine.execute(&assembly)?.status;
    ensure!(status == 31, "main exits with {status}");
    Ok(())
}
