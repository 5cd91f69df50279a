//! Small functions full of flags, poison and `undef`, to check each pass against the interpreter and the checker.

use std::fs;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use passlens_harness::process::{Run, limited};
use passlens_harness::{check_all, passlens, tempdir};

use super::Features;
use super::builder::{Builder, Ty, Value};
use crate::proofs;

const FUNCTIONS: u32 = 8;
const CALLS: u32 = 8;

pub struct Function {
    /// Its definition.
    pub text: String,
    /// The declarations that it needs.
    pub helpers: Vec<String>,
    /// Calls of it, as `passlens run --call` takes them.
    pub calls: Vec<String>,
}

/// Its `params` parameters are mostly of one type, and it returns its last few values.
pub fn function(rng: &mut Rng, features: Features, name: &str, params: u32) -> Function {
    let mut builder = Builder::new(rng, features, name);
    let usual = builder.any_type();
    let param =
        |index| Value { ty: if builder.chance(75) { usual } else { builder.any_type() }, name: format!("%a{index}") };
    let params: Vec<Value> = (0..params).map(param).collect();
    builder.values.clone_from(&params);
    let count = builder.rng.u32(2..9);
    builder.statements(count, 2);
    let returned = builder.rng.u32(1..=2) as usize;
    let results = builder.values.split_off(builder.values.len() - returned);
    let ty = format!("{{ {} }}", Vec::from_iter(results.iter().map(|value| value.ty.to_string())).join(", "));
    let mut whole = "poison".to_owned();
    for (index, value) in results.iter().enumerate() {
        whole = builder.emit(value.ty, &format!("insertvalue {ty} {whole}, {value}, {index}")).name;
    }
    builder.line(&format!("ret {ty} {whole}"));
    let text = builder.finish(&ty, &Vec::from_iter(params.iter().map(Value::to_string)).join(", "));
    let mut call =
        |_| format!("{name}({})", Vec::from_iter(params.iter().map(|it| argument(&mut builder, it.ty))).join(", "));
    let calls = (0..CALLS).map(&mut call).collect();
    Function { text, helpers: builder.helpers, calls }
}

fn argument(builder: &mut Builder, ty: Ty) -> String {
    match (ty.lanes, ty.float) {
        (1.., _) => format!("<{}>", Vec::from_iter((0..ty.lanes).map(|_| argument(builder, ty.scalar()))).join(", ")),
        _ if builder.chance(5) => "poison".into(),
        (_, None) => builder.number(ty.bits),
        _ => builder.pick(&["0.0", "-0.0", "1.0", "-3.5", "1e30", "1e-40", "inf", "NaN"]).into(),
    }
}

/// Definitions, and the helpers that they need, each once.
pub fn module<'a>(parts: impl IntoIterator<Item = (&'a String, &'a Vec<String>)>) -> String {
    let (definitions, helpers): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let helpers: std::collections::BTreeSet<_> = helpers.into_iter().flatten().collect();
    definitions.into_iter().chain(helpers).map(String::as_str).collect()
}

/// Runs a few random passes and `-O2` on each seed's functions. With `proves`, the checker also judges each step.
pub fn check(seeds: std::ops::Range<u64>, proves: bool) -> Result<()> {
    let names = proofs::pass_names()?;
    check_all(seeds, |seed| {
        let mut rng = Rng::with_seed(seed);
        let features =
            if seed % 2 == 0 { Features::POISONOUS } else { Features { max_bits: 8, ..Features::POISONOUS } };
        let functions: Vec<_> =
            (0..FUNCTIONS).map(|index| function(&mut rng, features, &format!("f{index}"), 3)).collect();
        let passes: Vec<_> = (0..5).map(|_| names[rng.u32(..names.len() as u32) as usize].as_str()).collect();
        let passes = format!("{},default<O2>", passes.join(","));
        let folder = tempdir()?;
        let path = folder.path().join("functions.ll");
        fs::write(&path, module(functions.iter().map(|function| (&function.text, &function.helpers))))?;
        let calls = functions.iter().flat_map(|function| &function.calls).map(|call| format!("--call={call}"));
        let run = limited(120, passlens())
            .args(["run", "--verify-each", "-passes", &passes])
            .args(calls)
            .arg(&path)
            .outcome()?;
        // Some calls are undefined from the start, which is no fault.
        let is_fault = |line: &str| line.starts_with("error") && !line.starts_with("error: undefined behaviour");
        ensure!(matches!(run.status, 0 | 125) && !run.stderr.lines().any(is_fault), "seed {seed}: {}", run.stderr);
        if proves {
            proofs::check_file(&path, &passes, 1, &Default::default()).with_context(|| format!("seed {seed}"))
        } else {
            Ok(())
        }
    })
}
