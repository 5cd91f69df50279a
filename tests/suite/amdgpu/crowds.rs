//! Kernels with so many exits or levels that the structuriser takes its shortcuts.

use anyhow::{Context, Result};
use passlens_harness::machine::Machine;
use passlens_tests::gpu::{expect_same_words, load, run};

use super::builds;

const TESTS: u32 = 90;
/// More than a wave of 64, and some pass every test.
const LANES: u16 = 100;

fn repeat(part: impl Fn(u32) -> String) -> String {
    (0..TESTS).map(part).collect()
}

/// `body` goes from `%b0` to a return, with the lane's number in `%lane` and its word of the output at `%own`.
fn check(body: &str, expected: impl Fn(u32) -> u32) -> Result<()> {
    let ir = format!(
        "define amdgpu_kernel void @crowd(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
        entry:
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr i32, ptr addrspace(1) %out, i32 %lane
          br label %b0
        {body}
        }}"
    );
    let expected: Vec<u32> = (0..LANES.into()).map(expected).collect();
    builds().try_for_each(|(gpu, route)| {
        let actual = run(&mut load(&ir, gpu, route)?, "crowd", 1, [LANES, 1, 1], &[], LANES.into())?;
        expect_same_words(&actual, &expected).with_context(|| format!("{} on {}", route.name, gpu.cpu()))
    })
}

/// Adds the test's number to the lane's word, giving `%v{i}`, and goes to `taken` if `key` is that number.
fn test(i: u32, key: &str, taken: &str) -> String {
    format!(
        "b{i}:
          %old{i} = load volatile i32, ptr addrspace(1) %own
          %v{i} = add i32 %old{i}, {i}
          store volatile i32 %v{i}, ptr addrspace(1) %own
          %hit{i} = icmp eq i32 {key}, {i}
          br i1 %hit{i}, label %{taken}, label %b{}\n",
        i + 1
    )
}

/// What the tests up to `last` add.
fn sum(last: u32) -> u32 {
    (0..=last.min(TESTS - 1)).sum()
}

#[test]
fn lanes_leave_by_early_exits_of_their_own() -> Result<()> {
    let exit =
        |i| format!("x{i}:\n%r{i} = mul i32 %v{i}, {}\nstore i32 %r{i}, ptr addrspace(1) %own\nret void\n", i + 2);
    let body = repeat(|i| test(i, "%lane", &format!("x{i}")) + &exit(i)) + &format!("b{TESTS}:\nret void");
    check(&body, |lane| sum(lane) * if lane < TESTS { lane + 2 } else { 1 })
}

#[test]
fn lanes_bring_their_values_to_one_crowded_block() -> Result<()> {
    let end = format!(
        "b{TESTS}:
          br label %end
        end:
          %brought = phi i32 {}[ 7, %b{TESTS} ]
          %result = xor i32 %brought, %lane
          store i32 %result, ptr addrspace(1) %own
          ret void",
        repeat(|i| format!("[ %v{i}, %b{i} ], "))
    );
    check(&(repeat(|i| test(i, "%lane", "end")) + &end), |lane| lane ^ if lane < TESTS { sum(lane) } else { 7 })
}

#[test]
fn lanes_come_back_out_of_deeply_nested_branches() -> Result<()> {
    let join = |i: u32| {
        let next = i.checked_sub(1).map_or("ret void".into(), |outer| format!("br label %j{outer}"));
        format!(
            "j{i}:
              %inner{i} = load volatile i32, ptr addrspace(1) %own
              %outer{i} = add i32 %inner{i}, %v{i}
              store volatile i32 %outer{i}, ptr addrspace(1) %own
              {next}\n"
        )
    };
    let body =
        repeat(|i| test(i, "%lane", &format!("j{i}")) + &join(i)) + &format!("b{TESTS}:\nbr label %j{}", TESTS - 1);
    check(&body, |lane| sum(lane) + (0..=lane.min(TESTS - 1)).map(sum).sum::<u32>())
}

/// A lane goes round `lane % 3` times, and then leaves by the exit `lane % TESTS` with two values of that round.
#[test]
fn lanes_leave_a_loop_by_many_exits_with_their_values() -> Result<()> {
    let header = format!(
        "b0:
          %rounds = urem i32 %lane, 3
          %chosen = urem i32 %lane, {TESTS}
          br label %header
        header:
          %round = phi i32 [ 0, %b0 ], [ %next, %b{} ]
          %is_last = icmp eq i32 %round, %rounds
          %number = add i32 %chosen, 1
          %key = select i1 %is_last, i32 %number, i32 0
          br label %b1\n",
        TESTS + 1
    );
    let exit = |i| {
        format!(
            "x{i}:
              %shifted{i} = shl i32 %old{i}, 16
              %both{i} = or i32 %shifted{i}, %v{i}
              %r{i} = add i32 %both{i}, %round
              store i32 %r{i}, ptr addrspace(1) %own
              ret void\n"
        )
    };
    let tests = repeat(|i| test(i + 1, "%key", &format!("x{}", i + 1)) + &exit(i + 1));
    let latch = format!("b{}:\n%next = add i32 %round, 1\nbr label %header", TESTS + 1);
    check(&(header + &tests + &latch), |lane| {
        let exit = lane % TESTS + 1;
        let value = lane % 3 * (1..=TESTS).sum::<u32>() + (1..=exit).sum::<u32>();
        ((value - exit) << 16 | value) + lane % 3
    })
}
