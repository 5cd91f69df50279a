//! A seeded few of what `cargo xtask random` checks by the thousand.

use anyhow::Result;
use passlens_harness::machine::{self, HOST};
use passlens_harness::route;
use passlens_tests::random::{Features, functions, programs, signatures};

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
fn signatures_agree_with_llvm_in_both_directions() -> Result<()> {
    signatures::check(0..3, signatures::Features::X86_64, &HOST, &[&route::BACK_END])
}
