//! `slp-vectorizer` and `vector-combine` on random straight-line code, against the interpreter.
//!
//! `LANE_SEEDS=1000..5000` runs a longer campaign.

use anyhow::{Context, Result, anyhow, ensure};
use passlens::Options;
use passlens_check::interpret::{Limits, Outcome, run_with_text};
use passlens_ir::Module;
use passlens_tests::lanes::{MAX_SHIFT, generate};

const MACHINES: &[(&str, &str)] = &[
    ("x86-64", "x86-64"),
    ("x86-64", "skylake"),
    ("thumbv8.1m.main-none-eabihf", "cortex-m55"),
    ("aarch64-linux-gnu", "neoverse-n1"),
];
const INPUTS_PER_PROGRAM: usize = 4;

#[test]
fn packing_refines_random_lanes() -> Result<()> {
    let seeds = std::env::var("LANE_SEEDS").unwrap_or_else(|_| "0..100".into());
    let (first, end) = seeds.split_once("..").context("a range such as 0..100")?;
    let seeds = first.parse::<u64>()?..end.parse()?;
    let mut packed = 0;
    for seed in seeds.clone() {
        packed += usize::from(check_seed(seed).with_context(|| format!("seed {seed}"))?);
    }
    println!("{packed} programs were packed");
    ensure!(3 * packed >= seeds.count(), "only {packed} programs were packed, so little was checked");
    Ok(())
}

/// Returns whether the program changed, and has an input for which it returns.
fn check_seed(seed: u64) -> Result<bool> {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let machine = MACHINES[seed as usize % MACHINES.len()];
    let before = optimize(&generate(seed), if rng.bool() { "none" } else { "early-cse" }, machine)?;
    let packed = optimize(&before, "slp-vectorizer", machine).with_context(|| before.clone())?;
    if packed == before {
        return Ok(false);
    }
    let combined = optimize(&packed, "vector-combine", machine).with_context(|| packed.clone())?;
    let modules = [parse(&before)?, parse(&packed)?, parse(&combined)?];
    let mut returns = false;
    for _ in 0..INPUTS_PER_PROGRAM {
        let reach = rng.u32(1..=MAX_SHIFT);
        let args = [(); 3].map(|()| rng.u32(..=reach).to_string());
        let wanted = run(&modules[0], &args)?;
        returns |= wanted.result.is_ok();
        for (module, text) in modules[1..].iter().zip([&packed, &combined]) {
            let outcome = run(module, &args)?;
            let fault = outcome.memory_fault(&wanted).unwrap_or_else(|| outcome.describe(module));
            ensure!(outcome.refines(&wanted, module) != Some(false), "{fault} for {args:?}\n{before}\n{text}");
        }
    }
    Ok(returns)
}

fn optimize(ir: &str, passes: &str, (target, cpu): (&str, &str)) -> Result<String> {
    let mut options = Options::default();
    (options.target, options.cpu) = (Some(target.into()), Some(cpu.into()));
    (options.passes, options.verify_each) = (Some(passes.into()), true);
    passlens::optimize(ir, &options).map(|output| output.text).map_err(|errors| anyhow!("{errors:?}"))
}

fn parse(ir: &str) -> Result<Module> {
    passlens_ir::parse(ir).map(|parsed| parsed.module).map_err(|error| anyhow!("{error:?}"))
}

fn run(module: &Module, args: &[String]) -> Result<Outcome> {
    let function = module.find("f").context("the generated function")?;
    run_with_text(module, function, args, Limits::default()).map_err(|error| anyhow!("{error:?}"))
}
