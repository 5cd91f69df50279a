//! Random integer functions, run by the kernel as BPF programs and compared with the interpreter.

use std::fs;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use passlens_harness::route::Route;
use passlens_harness::{bpf, check_all, tempdir};

use super::Features;
use super::programs::{ALIGNMENT, Case, INPUT_BYTES, Program, decode};

/// Wider values and longer vectors soon need more than BPF's stack.
const FEATURES: Features = Features { max_bits: 65, max_lanes: 4, ..Features::INTEGERS };
const PACKET_BYTES: usize = 1024;
const PROGRAMS_PER_BOOT: usize = 25;

/// The case reads a global, whose contents the verifier does not know, and writes the packet.
fn as_xdp_program(case: &Case, input: &[u8]) -> String {
    let input: String = input.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let function = case.alone().replace("define void", "define internal void");
    format!(
        r#"@in = global [{INPUT_BYTES} x i8] c"{input}", align {ALIGNMENT}
{function}
define i32 @program(ptr %context) section "xdp" {{
  %start.field = load i32, ptr %context
  %end.at = getelementptr i8, ptr %context, i64 4
  %end.field = load i32, ptr %end.at
  %start = inttoptr i32 %start.field to ptr
  %end = inttoptr i32 %end.field to ptr
  %needed = getelementptr i8, ptr %start, i64 {PACKET_BYTES}
  %short = icmp ugt ptr %needed, %end
  br i1 %short, label %refuse, label %run
run:
  call void @{}(ptr @in, ptr %start)
  ret i32 2
refuse:
  ret i32 0
}}
"#,
        case.name
    )
}

/// Each seed gives ten functions, half of them for each CPU. Returns how many ran: one that needs more stack than
/// BPF has is left out.
pub fn check(seeds: Range<u64>, route: &Route) -> Result<usize> {
    let seeds: Vec<u64> = seeds.collect();
    seeds.chunks(PROGRAMS_PER_BOOT).map(|seeds| check_in_one_boot(seeds, route)).sum()
}

fn check_in_one_boot(seeds: &[u64], route: &Route) -> Result<usize> {
    let folder = tempdir()?;
    let programs: Vec<_> = seeds.iter().map(|&seed| (seed, Program::new(seed, FEATURES))).collect();
    let (mut cases, mut objects) = (Vec::new(), Vec::new());
    for (seed, program) in &programs {
        for ((case, expected), cpu) in program.cases.iter().zip(program.expected()?).zip(bpf::CPUS.iter().cycle()) {
            let (name, text) = (format!("bpf-{seed}-{}-{cpu}", case.name), as_xdp_program(case, &program.input));
            // Version 3 has no signed division.
            let cpu = if ["sdiv", "srem"].iter().any(|op| text.contains(op)) { "v4" } else { cpu };
            let ir = folder.path().join(&name).with_extension("ll");
            fs::write(&ir, &text)?;
            let assembly = route.translate(&["-mtriple=bpfel".into(), format!("-mcpu={cpu}")], &ir, folder.path());
            if assembly.as_ref().is_err_and(|error| error.to_string().contains("bytes of stack, and BPF allows")) {
                continue;
            }
            objects.push(bpf::assemble(
                &assembly.with_context(|| super::keep(&format!("{name}.ll"), &text).unwrap_or_default())?,
            )?);
            cases.push((name, text, case, expected));
        }
    }
    let reports = bpf::run(&objects, &[("zeros", vec![0; PACKET_BYTES])])?;
    check_all(&cases, |(name, text, case, expected)| {
        let report = reports.get(&format!("{name}.o")).context("no report")?;
        let compare = || {
            let packet = report.get(1).and_then(|line| line.split_once(": 2")).with_context(|| report.join("\n"))?.1;
            let mut packet = decode(packet.trim()).concat();
            packet.resize(PACKET_BYTES, 0);
            ensure!(packet[expected.len()..].iter().all(|&byte| byte == 0), "it writes past its results");
            case.compare(&packet[..expected.len()], expected)
        };
        compare().with_context(|| super::keep(&format!("{name}.ll"), text).unwrap_or_default())
    })?;
    Ok(cases.len())
}
