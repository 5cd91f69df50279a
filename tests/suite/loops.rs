//! Each loop pass in turn, on random loop nests, against the interpreter.
//!
//! `LOOP_SEEDS=1000..5000` runs a longer campaign.

use anyhow::{Context, Result, anyhow, ensure};
use passlens::Options;
use passlens_check::interpret::{Limits, Outcome, run_with_text};
use passlens_ir::Module;
use passlens_tests::loops::generate;

const PIPELINES: &[&str] = &[
    "indvars,loop-deletion,loop-unroll,correlated-propagation,jump-threading,loop-reduce",
    "simplifycfg,lcssa,loop-rotate,licm,simplifycfg,loop-idiom,indvars,loop-deletion,loop-unroll-full,loop-reduce",
    "jump-threading,correlated-propagation,licm,simple-loop-unswitch<nontrivial>,loop-rotate,indvars,loop-idiom,loop-unroll",
    "simplifycfg,loop-rotate,simplifycfg,early-cse,indvars,licm,loop-load-elim,loop-unroll,loop-reduce,indvars,jump-threading",
    "simplifycfg,early-cse,constraint-elimination,loop-rotate,simplifycfg,loop-idiom,indvars,simple-loop-unswitch,loop-unroll-full",
    "loop-rotate,simplifycfg,instcombine,constraint-elimination,loop-idiom,indvars,loop-deletion,loop-unroll",
];
const INPUTS_PER_PROGRAM: usize = 12;
const STEPS: u64 = 6000;

#[test]
fn loop_passes_refine_random_loops() -> Result<()> {
    let seeds = std::env::var("LOOP_SEEDS").unwrap_or_else(|_| "0..150".into());
    let (first, end) = seeds.split_once("..").context("a range such as 0..100")?;
    let seeds = first.parse::<u64>()?..end.parse()?;
    let mut returning = 0;
    for seed in seeds.clone() {
        returning += check_seed(seed).with_context(|| format!("seed {seed}"))?;
    }
    ensure!(3 * returning >= seeds.count() * INPUTS_PER_PROGRAM, "only {returning} runs return, so little was checked");
    Ok(())
}

/// Returns how many of the inputs the program returns for.
fn check_seed(seed: u64) -> Result<usize> {
    let program = generate(seed);
    let mut rng = fastrand::Rng::with_seed(!seed);
    let mut text = optimize(&program.text, "mem2reg")?;
    let source = parse(&text)?;
    let mut cases = Vec::new();
    for _ in 0..INPUTS_PER_PROGRAM {
        let args = [(); 3].map(|()| rng.u32(..1 << program.bits).to_string());
        let outcome = run(&source, &args, STEPS)?;
        cases.extend(outcome.exit_status().is_ok().then_some((args, outcome)));
    }
    for pass in PIPELINES[seed as usize % PIPELINES.len()].split(',') {
        let after = optimize(&text, pass).with_context(|| format!("{pass} on\n{text}"))?;
        let module = parse(&after)?;
        for (args, wanted) in cases.iter().filter(|_| after != text) {
            let outcome = run(&module, args, 4 * STEPS)?;
            ensure!(
                outcome.exit_status().is_ok() && outcome.refines(wanted, &module) != Some(false),
                "{pass} turns {} into {} for {args:?}\n{text}\n{after}",
                wanted.describe(&source),
                outcome.describe(&module)
            );
        }
        text = after;
    }
    Ok(cases.len())
}

fn optimize(ir: &str, passes: &str) -> Result<String> {
    let mut options = Options::default();
    (options.passes, options.verify_each) = (Some(passes.into()), true);
    // It has `popcnt`.
    options.cpu = Some("x86-64-v2".into());
    passlens::optimize(ir, &options).map(|output| output.text).map_err(|errors| anyhow!("{errors:?}"))
}

fn parse(ir: &str) -> Result<Module> {
    passlens_ir::parse(ir).map(|parsed| parsed.module).map_err(|error| anyhow!("{error:?}"))
}

fn run(module: &Module, args: &[String], steps: u64) -> Result<Outcome> {
    let function = module.find("f").context("the generated function")?;
    run_with_text(module, function, args, Limits { steps, ..Limits::default() }).map_err(|error| anyhow!("{error:?}"))
}
