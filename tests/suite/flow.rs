//! The passes over control flow and memory, each judged by the interpreter on random programs.

use anyhow::{Result, anyhow, ensure};
use passlens::Options;
use passlens_check::interpret::{Limits, run_main};
use passlens_tests::flow::program;

const LATE_CFG: &str = "simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>";

/// A user can switch these off, so no other rule may count on them.
const TIDYING_RULES: &[&str] = &[
    "remove-unreachable",
    "merge-blocks",
    "needless-phi",
    "fold-branch",
    "skip-empty-block",
    "needless-cases",
    "unused",
];

fn check(seed: u64, passes: &str) -> Result<()> {
    let mut options = Options::default();
    (options.passes, options.verify_each) = (Some(passes.into()), true);
    if let Some(&rule) = TIDYING_RULES.get(seed as usize % 20) {
        options.disabled_rules.push(rule.into());
    }
    let (mut expected, mut verdict) = (None, Ok(()));
    let finished = passlens::each_change(&program(seed), &options, |change| {
        let before = expected.get_or_insert_with(|| run_main(change.before, Limits::default()));
        let after = run_main(change.after, Limits::default());
        if before.exit_status().is_err() || after.exit_status().is_err() || after.stdout != before.stdout {
            let (old, new) = (before.describe(change.before), after.describe(change.after));
            verdict = Err(anyhow!("seed {seed}: {change}: {old}, then {new}\n{}", change.details()));
        }
        verdict.is_ok()
    });
    finished.map_err(|error| anyhow!("seed {seed}: {passes}: {error:?}"))?;
    ensure!(expected.is_some(), "seed {seed}: no pass changed anything");
    verdict
}

/// `FLOW_PROGRAMS` asks for a longer run.
#[test]
fn passes_keep_what_tangled_programs_do() -> Result<()> {
    let count = std::env::var("FLOW_PROGRAMS").map_or(Ok(120), |count| count.parse())?;
    let pipelines = [
        format!("mem2reg,simplifycfg,early-cse,{LATE_CFG},gvn,memcpyopt,dse,sroa,simplifycfg"),
        format!("mem2reg,memcpyopt,dse,gvn,dse,sroa,{LATE_CFG}"),
        format!("gvn,dse,simplifycfg,memcpyopt,early-cse,sroa,gvn,{LATE_CFG}"),
    ];
    (0..count).zip(pipelines.iter().cycle()).try_for_each(|(seed, passes)| check(seed, passes))
}
