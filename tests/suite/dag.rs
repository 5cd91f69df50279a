//! The DAG combiner's work on memory: that it keeps what a block does, and copes with a very long one.

use std::fs;

use anyhow::{Context, Result, ensure};
use passlens_harness::machine::{HOST, Machine};
use passlens_harness::process::{Run, expect_same_text, tool};
use passlens_harness::{check_all, passlens, tempdir};
use passlens_tests::accesses::program;

#[test]
fn merged_and_reordered_accesses_agree_with_the_interpreter() -> Result<()> {
    check_all(0..12, |seed| {
        let folder = tempdir()?;
        let (input, output) = (folder.path().join("accesses.ll"), folder.path().join("accesses.s"));
        fs::write(&input, program(seed))?;
        tool(passlens()).arg("llc").arg(&input).arg("-o").arg(&output).succeed()?;
        let expected = tool(passlens()).arg("run").arg(&input).succeed()?;
        expect_same_text(&HOST.execute(&output)?.stdout, &expected).with_context(|| format!("seed {seed}"))
    })
}

#[test]
fn ten_thousand_byte_stores_merge_into_few() -> Result<()> {
    let store = |at| format!("  %p{at} = getelementptr i8, ptr %p, i64 {at}\n  store i8 0, ptr %p{at}\n");
    let folder = tempdir()?;
    let input = folder.path().join("stores.ll");
    fs::write(
        &input,
        format!("define void @clear(ptr %p) {{\n{}  ret void\n}}\n", (0..10_000).map(store).collect::<String>()),
    )?;
    let stores = tool(passlens()).arg("llc").arg(&input).succeed()?.matches("(%rdi)").count();
    ensure!((625..1000).contains(&stores), "{stores} stores are left");
    Ok(())
}
