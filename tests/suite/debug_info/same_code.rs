//! The same source gives the same instructions with and without debug info.

use anyhow::{Context, Result, ensure};
use passlens_harness::check_all;
use passlens_harness::process::expect_same_text;

use super::{MACHINES, compile, compile_by_way_of_text, source, unoptimised_ir, without_locations};

/// Without the line table and BPF's types.
fn code(assembly: &str) -> String {
    let is_table = |line: &str| ["\t.section .BTF", "\t.section .debug_"].iter().any(|start| line.starts_with(start));
    let assembly = without_locations(assembly);
    let lines = assembly.lines().take_while(|line| !is_table(line));
    lines.filter(|line| !line.is_empty() && !line.starts_with(".Lfunc_begin")).collect::<Vec<_>>().join("\n")
}

#[test]
fn debug_info_changes_no_instruction() -> Result<()> {
    let cases = MACHINES.into_iter().flat_map(|machine| ["O1", "O2", "Os"].map(|level| (machine, level)));
    check_all(cases, |(machine, level)| {
        let ir = |debug| unoptimised_ir(&source("loops.c"), machine, &[&format!("-{level}"), debug]);
        let plain = ir("-g0")?;
        for debug in ["-g", "-gline-tables-only"] {
            let ir = ir(debug)?;
            for route in [compile, compile_by_way_of_text] {
                let assembly = route(&ir, level)?;
                ensure!(assembly.contains("\t.loc "));
                expect_same_text(&code(&assembly), &code(&route(&plain, level)?))
                    .with_context(|| format!("{machine:?} -{level} {debug}"))?;
            }
        }
        Ok(())
    })
}
