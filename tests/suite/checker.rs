//! The refinement checker against the interpreter, which can try every input of a narrow function.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use passlens_check::interpret::{self, Limits, Scalar, Val};
use passlens_check::refine::{self, Options, Side, Verdict};
use passlens_ir::{ApFloat, ApInt, FloatKind, Module};
use passlens_tests::random::{Features, functions};

const STRICT: Options = Options { budget: 4_000_000, strict: true };
/// A mutant may never end.
const SHORT: Limits = Limits { steps: 2000, memory: 1 << 20 };
const MAX_INPUTS: u64 = 700;

/// Words that can stand in for each other.
const EXCHANGES: &[&[&str]] = &[
    &[" add ", " sub ", " mul ", " add nsw ", " add nuw ", " sub nsw ", " mul nuw "],
    &[" and ", " or ", " xor ", " or disjoint "],
    &[" shl ", " lshr ", " ashr ", " shl nsw ", " lshr exact "],
    &[" udiv ", " sdiv ", " urem ", " srem "],
    &[" eq ", " ne ", " ult ", " ule ", " slt ", " sge ", " ugt "],
    &[" zext ", " sext ", " zext nneg "],
    &[" nsw ", " nuw ", " "],
    &[" %a0", " %a1", " poison", " zeroinitializer"],
    &[" 0", " 1", " -1"],
];

fn mutate(rng: &mut Rng, text: &str) -> Option<String> {
    let words = EXCHANGES[rng.usize(..EXCHANGES.len())];
    let (old, new) = (rng.choice(words)?, rng.choice(words)?);
    let body = text.find('\n')?;
    let (at, _) = rng.choice(Vec::from_iter(text.match_indices(old).filter(|&(at, _)| at > body)))?;
    (old != new).then(|| format!("{}{new}{}", &text[..at], &text[at + old.len()..]))
}

fn side(module: &Module) -> Side<'_> {
    Side { module, function: module.find("f").expect("the function") }
}

/// Every list of arguments, with poison as one more value of each lane. `None` if there are too many.
fn all_inputs(module: &Module) -> Option<Vec<Vec<Val>>> {
    let params = module.body(side(module).function).params();
    let input = |mut code: u64| {
        let mut lane = |bits: u32| {
            let (digit, rest) = (code % ((1 << bits) + 1), code / ((1 << bits) + 1));
            code = rest;
            if digit == 1 << bits { Scalar::poison(bits) } else { ApInt::new(bits, digit).into() }
        };
        let args = params.iter().map(|param| Val::filled(&module.ctx, &module.layout, param.ty, &mut lane).ok());
        args.collect::<Option<Vec<_>>>().filter(|_| code == 0)
    };
    input(MAX_INPUTS).is_none().then(|| (0..).map_while(input).collect())
}

/// `None` if the runs cannot tell.
fn refines_on_all_inputs(source: &Module, target: &Module) -> Option<bool> {
    let mut verdict = Some(true);
    for args in all_inputs(source)? {
        let [before, after] = [source, target].map(|it| interpret::run_function(it, side(it).function, &args, SHORT));
        match after.refines(&before, target) {
            Some(false) => return Some(false),
            Some(true) if !after.made_choices => {}
            _ => verdict = None,
        }
    }
    verdict
}

#[test]
fn verdicts_on_mutants_agree_with_trying_every_input() -> Result<()> {
    let features = Features { max_bits: 3, max_lanes: 2, floats: &[], allocas: false, ..Features::POISONOUS };
    let seeds = std::env::var("MUTANTS").map_or(Ok(300), |count| count.parse())?;
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let function = functions::function(&mut rng, features, "f", 2);
        // The interpreter tries a value of `undef` bits only where it is used, so it is not the last word on them.
        let text = function.text.replace("undef", "poison");
        let read =
            |text: &String| Some(passlens_ir::parse(&functions::module([(text, &function.helpers)])).ok()?.module);
        let source = read(&text).with_context(|| format!("seed {seed} is not valid:\n{text}"))?;
        let mutant = (0..20).find_map(|_| mutate(&mut rng, &text).and_then(|mutant| Some((read(&mutant)?, mutant))));
        let Some((target, mutant)) = mutant else { continue };
        let Some(refines) = refines_on_all_inputs(&source, &target) else { continue };
        let verdict = refine::check(side(&source), side(&target), &STRICT, &mut |_| true);
        let is_right = match &verdict {
            Verdict::Proved => refines,
            Verdict::Refuted(example) => !refines || example.inputs.iter().any(|input| input.contains("undef")),
            Verdict::Unknown(_) => true,
        };
        ensure!(is_right, "seed {seed}: {verdict}\n{text}{mutant}");
        *counts.entry(verdict.word()).or_default() += 1;
    }
    let count = |word| counts.get(word).copied().unwrap_or(0);
    ensure!(count("proved").min(count("refuted")) > seeds / 12 && count("unknown") < seeds / 20, "{counts:?}");
    Ok(())
}

fn float(rng: &mut Rng, kind: FloatKind) -> u128 {
    let (fraction, exponents) = (kind.precision() - 1, 1u128 << (kind.bits() - kind.precision()));
    let near = [0, 1, exponents / 2 - 3, exponents / 2, exponents / 2 + u128::from(fraction) - 2, exponents - 3];
    let exponent = (near[rng.usize(..near.len())] + rng.u128(..3)).min(exponents - 1);
    let bits = rng.u128(..1 << fraction);
    let payload = [bits, bits, bits >> rng.u32(..fraction), 0, bits & !0 << rng.u32(..fraction)][rng.usize(..5)];
    u128::from(rng.bool()) << (kind.bits() - 1) | exponent << fraction | payload
}

/// With numbers for operands the checker's circuits fold to a number, so a proof compares them with the interpreter.
#[test]
fn floating_point_circuits_agree_with_the_interpreter() -> Result<()> {
    let operations = [
        "fadd T %a, %b",
        "fsub T %a, %b",
        "fmul T %a, %b",
        "fdiv T %a, %b",
        "call T @llvm.fma(T %a, T %b, T %c)",
        "call T @llvm.floor(T %a)",
        "call T @llvm.ceil(T %a)",
        "call T @llvm.round(T %a)",
        "call T @llvm.rint(T %a)",
        "call T @llvm.maximum(T %a, T %b)",
        "sitofp I %bits to T",
        "uitofp I %bits to T",
        "fptrunc fp128 %wide to T",
        "select i1 %less, T %a, T %b",
        "sitofp i12 %whole to T",
        "uitofp i9 %natural to T",
    ];
    let mut rng = Rng::with_seed(1);
    for round in 0..40 * operations.len() {
        let kind = [FloatKind::Half, FloatKind::BFloat, FloatKind::Float, FloatKind::Double][rng.usize(..4)];
        let [a, b, c] = [(); 3].map(|()| float(&mut rng, kind));
        let exact = ApFloat { kind, bits: a }.convert(FloatKind::Fp128).context("a wider format")?.0.bits;
        let wide = exact ^ rng.u128(..16) << (110 - kind.precision());
        let source = format!(
            "define I @f() {{\n%bits = add I {a}, 0\n%a = bitcast I {a} to T\n%b = bitcast I {b} to T\n%c = bitcast I {c} to T
             %wide = bitcast i128 {wide} to fp128\n%less = fcmp ult T %a, %b\n%whole = fptosi T %a to i12
             %natural = fptoui T %a to i9\n%r = {}\n%nan = fcmp uno T %r, %r\n%raw = bitcast T %r to I
             %result = select i1 %nan, I -1, I %raw\nret I %result\n}}",
            operations[round % operations.len()]
        );
        let read =
            |text: &str| passlens_ir::parse(&text.replace('T', kind.name()).replace('I', &format!("i{}", kind.bits())));
        let computed = read(&source)?.module;
        let expected =
            interpret::run_function(&computed, side(&computed).function, &[], Limits::default()).describe(&computed);
        let known = read(&format!("define I @f() {{\nret I {expected}\n}}"))?.module;
        for (from, to) in [(&computed, &known), (&known, &computed)] {
            let verdict = refine::check(side(from), side(to), &STRICT, &mut |_| true);
            ensure!(verdict == Verdict::Proved, "{verdict}\nfor {expected} as {}\n{source}", kind.name());
        }
    }
    Ok(())
}

#[test]
fn a_hard_check_reports_progress_and_can_be_cancelled() -> Result<()> {
    let read = |body: &str| {
        passlens_ir::parse(&format!("define i32 @f(i32 noundef %x, i32 noundef %y) {{\n{body}\nret i32 %r\n}}"))
    };
    let source = read("%r = urem i32 %x, %y")?.module;
    let target = read("%q = udiv i32 %x, %y\n%p = mul i32 %q, %y\n%r = sub i32 %x, %p")?.module;
    let mut shares = Vec::new();
    let verdict = refine::check(side(&source), side(&target), &Options::default(), &mut |share| {
        shares.push(share);
        shares.len() < 2
    });
    assert_eq!(verdict, Verdict::Unknown("the check was cancelled".into()));
    assert!(matches!(shares[..], [first, second] if 0.0 < first && first < second && second < 1.0), "{shares:?}");
    Ok(())
}

/// The file tests record the reasons, but would record a wrong verdict too.
#[test]
fn annotations_never_make_a_verdict_wrong() -> Result<()> {
    let expectations: [(&str, &[&str]); 3] = [
        ("wrong-pairs", &["refuted", "unknown"]),
        ("right-pairs", &["proved"]),
        ("broken-promises", &["proved", "unknown"]),
    ];
    for (name, allowed) in expectations {
        let text = std::fs::read_to_string(passlens_harness::root().join(format!("tests/files/check/{name}.ll")))?;
        let module = passlens_ir::parse(&text)?.module;
        for pair in refine::pairs(&module) {
            let [source, target] = [pair.0, pair.1].map(|function| Side { module: &module, function });
            let verdict = refine::check(source, target, &STRICT, &mut |_| true);
            ensure!(allowed.contains(&verdict.word()), "@{} in {name}.ll: {verdict}", module.name_of(pair.0));
        }
    }
    Ok(())
}
