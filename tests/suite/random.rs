//! A seeded few of what `cargo xtask random` checks by the thousand.

use anyhow::Result;
use passlens_harness::machine::{self, HOST, Machine, Scribbled, aarch64, arm};
use passlens_harness::route;
use passlens_tests::random::{Effect, Features, functions, nests, programs, signatures};

#[test]
fn no_pass_changes_what_a_function_gives() -> Result<()> {
    functions::check(0..40, false)
}

#[test]
fn no_step_of_a_pass_is_refuted() -> Result<()> {
    functions::check(40..44, true)
}

#[test]
fn compiled_programs_agree_with_the_interpreter() -> Result<()> {
    programs::check(0..12, Features::X86_64, &HOST, &[&route::O0, &route::O2])?;
    programs::check(12..18, Features::X86_64, machine::with_cpu("x86-64-v3")?, &[&route::BACK_END])
}

#[test]
fn vector_idioms_agree_with_the_interpreter() -> Result<()> {
    let features = Features { idioms: true, ..Features::X86_64 };
    programs::check(0..6, features, &HOST, &[&route::BACK_END])?;
    programs::check(6..18, features, machine::with_cpu("x86-64-v3")?, &[&route::BACK_END])?;
    let neon = machine::with_cpu("neoverse-n1")?;
    programs::check(18..22, Features { idioms: true, ..Features::of(neon.triple()) }, neon, &[&route::BACK_END])
}

#[test]
fn programs_with_effects_are_right_while_the_stack_is_scribbled_on() -> Result<()> {
    let machines: [(&dyn Machine, _); 4] = [(&HOST, 0..4), (&arm::A15, 4..6), (&arm::M4, 6..7), (&aarch64::A53, 7..9)];
    machines.into_iter().try_for_each(|(machine, seeds)| {
        let features = Features::with_effects(machine.triple(), None);
        programs::check(seeds, features, &Scribbled(machine), &[&route::BACK_END, &route::O2])
    })
}

#[test]
fn programs_full_of_one_effect_are_right() -> Result<()> {
    Effect::NAMES.into_iter().try_for_each(|(_, effect)| {
        programs::check(0..2, Features::with_effects(HOST.triple(), Some(effect)), &Scribbled(&HOST), &[&route::O2])
    })
}

/// Each `main` leaves 0 in the first free word of the stack, and returns when that has changed.
#[test]
fn the_scribbler_reaches_the_first_free_word() -> Result<()> {
    let x86 = ".globl main\nmain: movl $0, -132(%rsp)\n1: cmpl $0, -132(%rsp)\nje 1b\nmovl $7, %eax\nret\n";
    let thumb = ".syntax unified\n.thumb\n.globl main\n.thumb_func\nmain: movs r0, #0\nstr r0, [sp, #-4]\nstr r0, [sp, #-8]\n\
                 1: ldrd r0, r1, [sp, #-8]\norrs r0, r1\nbeq 1b\nmovs r0, #7\nbx lr\n";
    let a64 = ".globl main\nmain: stur xzr, [sp, #-8]\n1: ldur x0, [sp, #-8]\ncbz x0, 1b\nmov w0, #7\nret\n";
    let machines: [(&dyn Machine, _); 4] = [(&HOST, x86), (&arm::A15, thumb), (&arm::M4, thumb), (&aarch64::A53, a64)];
    for (machine, text) in machines {
        let folder = passlens_harness::tempdir()?;
        let path = folder.path().join("wait.s");
        std::fs::write(&path, text)?;
        assert_eq!(Scribbled(machine).execute(&path)?.status, 7, "on {}", machine.cpu());
    }
    Ok(())
}

#[test]
fn signatures_agree_with_llvm_in_both_directions() -> Result<()> {
    let machines: [(&dyn Machine, _); 3] =
        [(&HOST, 0..3), (&aarch64::N1, 3..4), (machine::with_cpu("apple-m1")?, 4..5)];
    machines.into_iter().try_for_each(|(machine, seeds)| {
        signatures::check(seeds, signatures::Features::of(machine.triple()), machine, &[&route::BACK_END])
    })
}

#[test]
fn vectorised_loops_agree_with_the_interpreter() -> Result<()> {
    nests::check(
        0..30,
        &[&HOST, machine::with_cpu("x86-64-v3")?, &arm::M55, machine::with_cpu("neoverse-n1")?],
        &[&route::O2],
    )
    .map(drop)
}

#[test]
fn a_loop_that_reads_one_byte_outside_its_array_faults() -> Result<()> {
    let machines: [(&dyn Machine, _); 2] = [(&HOST, 139), (&arm::M55, 99)];
    for (machine, fault) in machines {
        for (offset, status) in [(-1, fault), (2, 0), (3, fault)] {
            assert_eq!(nests::status_of_reading(offset, machine)?, status, "at {offset} on {}", machine.cpu());
        }
    }
    Ok(())
}
