//! Tries single peephole rules on their examples and on random relatives of them, and asks the checker about the result.

use std::rc::Rc;

use anyhow::{Result, anyhow};
use fastrand::Rng;
use passlens_check::refine::{self, Side, Verdict};
use passlens_ir::{Module, print};
use passlens_opt::passes::instcombine;
use passlens_opt::rewrite::Row;
use passlens_opt::rewrite::example::instantiate;
use passlens_opt::{GenericCosts, Log, ModuleContext, Outcome, Run, Settings};

pub fn rows() -> impl Iterator<Item = &'static Row> {
    passlens_opt::analysis::simplify::rows().chain(instcombine::rows())
}

/// Runs instcombine with one rule, and with the folding that turns the `~C` of a pattern into a constant.
pub struct Trial {
    name: &'static str,
    disabled: Rc<[String]>,
}

pub struct Rewritten {
    pub before: Module,
    pub after: Module,
}

impl Trial {
    pub fn of(row: &Row) -> Self {
        let names = (instcombine::PASS.rules)().into_iter().map(|rule| rule.name);
        let others = names.filter(|name| ![row.rule.name, "constant-fold", "unused"].contains(name));
        Self { name: row.rule.name, disabled: others.map(String::from).collect() }
    }

    /// `None` if the rule does not fire.
    pub fn run(&self, ir: &str) -> Result<Option<Rewritten>> {
        let before = passlens_ir::parse(ir).map_err(|error| anyhow!("{}\n{ir}", error.message))?.module;
        let (mut after, function) = (before.clone(), before.find("f").ok_or_else(|| anyhow!("there is no @f"))?);
        let mut log = Log { recording: true, disabled_rules: self.disabled.clone(), fuel: Some(40), ..Log::default() };
        let parameters = passlens_opt::Parameter::from_name(self.name).map(|parameter| parameter.name().to_owned());
        let settings = Settings { parameters: parameters.into_iter().collect(), ..Settings::default() };
        let Run::Function(run) = instcombine::PASS.run else { return Ok(None) };
        ModuleContext { costs: &GenericCosts, settings: &settings, log: &mut log }.edit(&mut after, function, run);
        let fired =
            log.events.iter().any(|event| matches!(event.outcome, Outcome::Fired(rule) if rule.name == self.name));
        Ok(fired.then_some(Rewritten { before, after }))
    }
}

impl Rewritten {
    pub fn verdict(&self, budget: u64) -> Result<Verdict> {
        passlens_ir::verify(&self.after).map_err(|error| anyhow!("{}\n{self}", error.message))?;
        let function = self.before.find("f").ok_or_else(|| anyhow!("there is no @f"))?;
        let [source, target] = [&self.before, &self.after].map(|module| Side { module, function });
        Ok(refine::check(source, target, &refine::Options { budget, strict: true }, &mut |_| true))
    }
}

impl std::fmt::Display for Rewritten {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = |module: &Module| module.find("f").map(|id| print::function(module, id).text).unwrap_or_default();
        write!(f, "{}=>\n{}", text(&self.before), text(&self.after))
    }
}

/// The same function for arguments that are neither `undef` nor poison.
pub fn with_defined_arguments(ir: &str) -> String {
    let line = |line: &str| if line.starts_with("define") { line.replace(" %", " noundef %") } else { line.to_owned() };
    ir.lines().map(line).collect::<Vec<_>>().join("\n")
}

#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "0", "1", "2", "3", "4", "5", "6", "7", "8", "-1", "-2", "-3", "-4", "-8", "MIN", "MAX", "1", "2", "3", "4", "12", "15", "16",
];
const FLOATS: &[&str] = &["0.0", "-0.0", "1.0", "-1.0", "2.0", "-2.0", "0.5", "3.0", "inf", "-inf", "nan"];
const SOURCES: &[&str] =
    &["# & 3", "# | 1", "# | MIN", "# & MAX", "1 << #", "-1 u>> #", "# << 2", "~#", "# & 1", "3", "-2"];
const PREDICATES: &[&str] = &["==", "!=", "u<", "u<=", "u>", "u>=", "s<", "s<=", "s>", "s>="];
const FLOAT_PREDICATES: &[&str] = &["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une", "ult", "uge"];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Values for the letters of `pattern`. `with_sources` also gives some variables known bits.
pub fn random_settings(rng: &mut Rng, pattern: &str, is_float: bool, with_sources: bool) -> String {
    let mut letters: Vec<&str> =
        pattern.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() == 1).collect();
    letters.sort_unstable();
    letters.dedup();
    let setting = |letter: &str| {
        let value = match letter {
            "C" | "D" | "K" | "M" => pick(rng, if is_float { FLOATS } else { INTEGERS }).to_owned(),
            "P" | "Q" => pick(rng, PREDICATES).to_owned(),
            "E" => pick(rng, &PREDICATES[..2]).to_owned(),
            "F" => pick(rng, FLOAT_PREDICATES).to_owned(),
            "x" | "y" | "z" if with_sources && !is_float && rng.bool() => {
                pick(rng, SOURCES).replace('#', if letter == "x" { "a" } else { "b" })
            }
            _ => return None,
        };
        Some(format!(", {letter} = {value}"))
    };
    letters.into_iter().filter_map(setting).collect()
}

/// A function like the row's example: another variant of its pattern, width, constants and flags.
pub fn random_relative(rng: &mut Rng, row: &Row, pattern: Option<&str>) -> Option<String> {
    let ir = match pattern {
        Some(pattern) => {
            let (own_type, own_settings) = row.example.split_once(',').unwrap_or((row.example, ""));
            let is_float = matches!(own_type, "half" | "float" | "double");
            let ty = match is_float {
                true => pick(rng, &[own_type, "half", "<2 x half>"]),
                false => pick(rng, &[own_type, "i4", "i4", "i4", "i3", "i2", "i1", "i5", "<2 x i4>"]),
            };
            let with_sources = rng.u8(..3) == 0;
            let random = random_settings(rng, pattern, is_float, with_sources);
            let settings = if rng.u8(..3) == 0 {
                format!("{ty},{own_settings}{random}")
            } else {
                format!("{ty}{random},{own_settings}")
            };
            instantiate(pattern, &settings).ok()?
        }
        None => row.example_ir().ok()?,
    };
    let mutated: Vec<String> = ir.lines().map(|line| mutated_line(rng, line, pattern.is_none())).collect();
    Some(if rng.u8(..4) == 0 { with_defined_arguments(&mutated.join("\n")) } else { mutated.join("\n") })
}

/// Adds flags and unequal lanes, and makes an `and` or `or` logical. `deeply` also changes constants and operations.
fn mutated_line(rng: &mut Rng, line: &str, deeply: bool) -> String {
    const FAMILIES: [&[&str]; 4] = [
        &["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"],
        &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"],
        &["zext", "sext"],
        &["0", "1", "2", "3", "4", "5", "7", "8", "9", "10", "12", "15", "16", "-1", "-2", "-4", "-16", "127", "-128"],
    ];
    let mut words: Vec<&str> = line.split_whitespace().collect();
    for word in words.iter_mut().filter(|_| deeply) {
        if let Some(family) = FAMILIES.iter().find(|family| family.contains(word)).filter(|_| rng.u8(..3) == 0) {
            *word = pick(rng, family);
        }
    }
    let flags: &[&str] = match words[..] {
        [name, "=", op @ ("and" | "or"), "i1", a, b] if rng.bool() => {
            let arms = if op == "and" { format!("i1 {b}, i1 false") } else { format!("i1 true, i1 {b}") };
            return format!("{name} = select i1 {a} {arms}");
        }
        [_, "=", "add" | "sub" | "mul" | "shl" | "trunc", ..] => &["nuw", "nsw"],
        [_, "=", "lshr" | "ashr" | "udiv" | "sdiv", ..] => &["exact"],
        [_, "=", "or", ..] => &["disjoint"],
        [_, "=", "zext", ..] => &["nneg"],
        [_, "=", "icmp", ..] => &["samesign"],
        [_, "=", "fadd" | "fsub" | "fmul" | "fdiv" | "fneg" | "fcmp", ..] => &["nnan", "ninf", "nsz"],
        _ => &[],
    };
    for flag in flags {
        if !words.contains(flag) && rng.u8(..4) == 0 {
            words.insert(3, flag);
        }
    }
    let line = words.join(" ").replace("i1 false)", if rng.bool() { "i1 true)" } else { "i1 false)" });
    match line.split_once("splat (").and_then(|(before, rest)| Some((before, rest.split_once(')')?))) {
        Some((before, (lane, after))) if rng.bool() => {
            let other = match rng.bool() {
                true => pick(rng, &["poison", "poison", "undef", "zeroinitializer"]),
                false => pick(rng, &["1", "2", "3", "4", "7", "-1", "-2", "-8"]),
            };
            format!("{before}<{lane}, {} {other}>{after}", lane.split(' ').next().unwrap_or_default())
        }
        _ => line,
    }
}
