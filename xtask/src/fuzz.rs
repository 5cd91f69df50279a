//! Runs the fuzzers in `fuzz/`, each from seeds of its own kind.

use std::fs;
use std::path::Path;

use anyhow::Result;
use passlens_harness::process::{Run, tool};
use passlens_harness::programs::sorted_entries;
use passlens_harness::root;

use crate::flags::Flags;
use crate::shell;

const ALL: &[&str] = &["ir", "pipelines", "links", "logs", "compiler"];
const PIPELINE: &str = "default<O1>,cgscc(inline,function(loop(indvars),instcombine<no-verify-fixpoint>))";
const LINKS: [&str; 2] = ["ir=define%20void&target=arm&passes=O2&fn=f&step=sroa.2&view=a", "v1=S0ksSbTlSgQA"];

pub fn run(flags: &Flags) -> Result<()> {
    if tool("cargo-fuzz").arg("--version").succeed().is_err() {
        shell("cargo install --debug --locked cargo-fuzz")?;
    }
    let seconds: u32 = flags.get("seconds").unwrap_or("600").parse()?;
    for &name in if flags.words.is_empty() { ALL } else { &flags.words } {
        let corpus = root().join("target/fuzz/corpus").join(name);
        fs::create_dir_all(&corpus)?;
        for (number, seed) in seeds(name)?.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
        // There is no unsafe code for a sanitiser to watch. The widest integers take seconds, and here thirty times as long.
        shell(&format!(
            "cargo fuzz run --sanitizer none --debug-assertions --release --codegen-units 16 --target-dir target/fuzz \
             {name} target/fuzz/corpus/{name} -- -max_total_time={seconds} -max_len=4000 -timeout=120 -rss_limit_mb=2000"
        ))?;
    }
    Ok(())
}

fn seeds(name: &str) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for folder in sorted_entries(&root().join("tests/files"))? {
        files.extend(
            sorted_entries(&folder)?.into_iter().filter(|file| file.extension().is_some_and(|end| end == "ll")),
        );
    }
    Ok(match name {
        "pipelines" => vec![PIPELINE.into()],
        "links" => LINKS.map(String::from).into(),
        "logs" => files.iter().step_by(8).map(|file| log_of(file)).collect::<Result<_>>()?,
        _ => {
            files.iter().filter_map(|file| fs::read_to_string(file).ok()).flat_map(|ir| single_functions(&ir)).collect()
        }
    })
}

/// The fuzzer supplies the start of the first heading.
fn log_of(file: &Path) -> Result<String> {
    let flags = ["-passes=sroa,loop(indvars),globaldce", "-print-after-all", "-print-before-all", "-disable-output"];
    let log = tool("opt-22").args(flags).arg(file).outcome()?.stderr;
    Ok(log.trim_start_matches("; *** IR Dump ").into())
}

/// Each definition, with all the lines of the file that are in none.
fn single_functions(ir: &str) -> Vec<String> {
    let (mut shared, mut functions, mut is_inside) = (String::new(), Vec::<String>::new(), false);
    for line in ir.split_inclusive('\n').filter(|line| !line.starts_with(';')) {
        if line.starts_with("define") {
            functions.push(String::new());
            is_inside = true;
        }
        functions.last_mut().filter(|_| is_inside).unwrap_or(&mut shared).push_str(line);
        is_inside &= !line.starts_with('}');
    }
    functions.into_iter().map(|function| function + &shared).collect()
}
