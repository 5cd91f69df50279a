//! Random functions in which lanes go different ways, against what the interpreter gives for each lane alone.
//!
//! Any block may branch to any other, so loops overlap and have several entries and exits. Each function has values
//! that start out the same in all lanes and values that do not, and branches on both.

use std::fs;

use anyhow::{Context, Result};
use fastrand::Rng;
use passlens_harness::machine::{Gpu, Machine};
use passlens_harness::process::{Run, limited};
use passlens_harness::route::Route;
use passlens_harness::{check_all, passlens, tempdir};

use super::{expect_same_words, load, parse_words, run};
use crate::random::keep;

pub const FUNCTIONS: u64 = 10;
/// Neither a wave of 32 nor one of 64 is full.
const LANES: u32 = 53;
/// The result, and then what the function stores on its way.
const WORDS: u32 = 4;

const HELPERS: &str = r#"
define i32 @mix(i32 %a, i32 %b) noinline {
entry:
  %odd = trunc i32 %a to i1
  br i1 %odd, label %scale, label %done
scale:
  %scaled = mul i32 %b, 77
  br label %done
done:
  %part = phi i32 [ %b, %entry ], [ %scaled, %scale ]
  %result = xor i32 %part, %a
  ret i32 %result
}
define i32 @subtract(i32 %a, i32 %b) noinline {
  %result = sub i32 %a, %b
  ret i32 %result
}
"#;

struct Writer {
    rng: Rng,
    text: String,
    names: u32,
    blocks: u32,
    /// How many integer variables there are of each kind.
    variables: u32,
    /// In percent: how many statements and conditions use only the uniform variables.
    uniformity: u32,
    has_calls: bool,
}

impl Writer {
    fn line(&mut self, line: &str) {
        self.text += &format!("  {line}\n");
    }

    fn value(&mut self, expression: &str) -> String {
        self.names += 1;
        self.text += &format!("  %t{} = {expression}\n", self.names);
        format!("%t{}", self.names)
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.rng.usize(..options.len())]
    }

    /// `u` for the variables that start out uniform, and `d` for the others.
    fn kind(&mut self) -> char {
        if self.rng.u32(..100) < self.uniformity { 'u' } else { 'd' }
    }

    fn read(&mut self, kind: char) -> String {
        let (kind, index) = (if self.rng.u32(..4) == 0 { 'u' } else { kind }, self.rng.u32(..self.variables));
        self.value(&format!("load i32, ptr %{kind}{index}"))
    }

    fn operand(&mut self, kind: char) -> String {
        match self.rng.u32(..6) {
            0 => self.rng.i32(-20..70).to_string(),
            1 => self.rng.i32(..).to_string(),
            _ => self.read(kind),
        }
    }

    fn low_bits(&mut self, kind: char, mask: u32) -> String {
        let (word, position) = (self.read(kind), self.rng.u32(..8));
        let shifted = self.value(&format!("lshr i32 {word}, {position}"));
        self.value(&format!("and i32 {shifted}, {mask}"))
    }

    fn condition(&mut self, kind: char) -> String {
        match self.rng.u32(..10) {
            0 | 1 => self.value(&format!("load i1, ptr %{kind}flag")),
            2 => {
                let (op, a, b) = (self.pick(&["and", "or", "xor"]), self.condition(kind), self.condition('u'));
                self.value(&format!("{op} i1 {a}, {b}"))
            }
            3 => {
                let (real, limit) = (self.value(&format!("load float, ptr %{kind}real")), self.rng.u32(..64));
                self.value(&format!("fcmp olt float {real}, {limit}.0"))
            }
            _ => {
                let (test, bits, limit) =
                    (self.pick(&["eq", "ne", "ult", "sgt"]), self.low_bits(kind, 3), self.rng.u32(1..3));
                self.value(&format!("icmp {test} i32 {bits}, {limit}"))
            }
        }
    }

    fn statement(&mut self) {
        let kind = self.kind();
        let (a, b) = (self.read(kind), self.operand(kind));
        let result = match self.rng.u32(..14) {
            0 | 1 => {
                let condition = if self.rng.bool() { self.condition(kind) } else { self.rng.bool().to_string() };
                return self.line(&format!("store i1 {condition}, ptr %{kind}flag"));
            }
            2 => {
                let bits = self.low_bits(kind, 63);
                let real = self.value(&format!("uitofp i32 {bits} to float"));
                return self.line(&format!("store float {real}, ptr %{kind}real"));
            }
            3 => {
                let index = self.rng.u32(1..WORDS);
                let address = self.value(&format!("getelementptr i32, ptr %out, i32 {index}"));
                return self.line(&format!("store i32 {a}, ptr {address}"));
            }
            4 => {
                let (old, word) =
                    (self.value(&format!("load i64, ptr %{kind}long")), self.value(&format!("sext i32 {a} to i64")));
                let op = self.pick(&["add", "sub", "mul"]);
                let new = self.value(&format!("{op} i64 {old}, {word}"));
                return self.line(&format!("store i64 {new}, ptr %{kind}long"));
            }
            5 if kind == 'd' => {
                let index = self.low_bits(kind, 3);
                let address = self.value(&format!("getelementptr i32, ptr %array, i32 {index}"));
                let old = self.value(&format!("load i32, ptr {address}"));
                self.line(&format!("store i32 {b}, ptr {address}"));
                old
            }
            6 if kind == 'd' && self.has_calls => {
                let chooser = self.kind();
                let condition = if self.rng.bool() { self.condition(chooser) } else { "true".into() };
                let callee = self.value(&format!("select i1 {condition}, ptr @mix, ptr @subtract"));
                self.value(&format!("call i32 {callee}(i32 {a}, i32 {b})"))
            }
            7 => {
                let condition = self.condition(kind);
                self.value(&format!("select i1 {condition}, i32 {a}, i32 {b}"))
            }
            8 => b,
            _ => {
                let op = self.pick(&["add", "add", "sub", "xor", "mul"]);
                self.value(&format!("{op} i32 {a}, {b}"))
            }
        };
        let index = self.rng.u32(..self.variables);
        self.line(&format!("store i32 {result}, ptr %{kind}{index}"));
    }

    fn later_block(&mut self, block: u32) -> String {
        let reach = if self.rng.u32(..4) == 0 { self.blocks } else { block + 3 };
        format!("label %b{}", self.rng.u32(block + 1..=reach.min(self.blocks)))
    }

    fn terminator(&mut self, block: u32) {
        let (kind, next, other) = (self.kind(), format!("label %b{}", block + 1), self.later_block(block));
        match self.rng.u32(..12) {
            0 => self.line(&format!("br {other}")),
            1 => {
                let (selector, third) = (self.low_bits(kind, 3), self.later_block(block));
                self.line(&format!(
                    "switch i32 {selector}, label %never [ i32 0, {next} i32 1, {other} i32 2, {third} i32 3, {next} ]"
                ));
            }
            2 => {
                let (condition, result) = (self.condition(kind), self.operand('d'));
                self.line(&format!(
                    "br i1 {condition}, label %leave{block}, {next}\nleave{block}:\n  ret i32 {result}"
                ));
            }
            // Going back costs fuel, so every run ends.
            3..=5 => {
                let (fuel, wish) = (self.value(&format!("load i32, ptr %{kind}fuel")), self.condition(kind));
                let (less, has_fuel) =
                    (self.value(&format!("add i32 {fuel}, -1")), self.value(&format!("icmp sgt i32 {fuel}, 0")));
                self.line(&format!("store i32 {less}, ptr %{kind}fuel"));
                let goes_back =
                    if self.rng.bool() { self.value(&format!("and i1 {has_fuel}, {wish}")) } else { has_fuel };
                let earlier = self.rng.u32(block.saturating_sub(4)..=block);
                self.line(&format!("br i1 {goes_back}, label %b{earlier}, {other}"));
            }
            _ => {
                let (condition, mut targets) = (self.condition(kind), [next, other]);
                self.rng.shuffle(&mut targets);
                self.line(&format!("br i1 {condition}, {}", targets.join(", ")));
            }
        }
    }

    fn start(&mut self) {
        self.line("%array = alloca [4 x i32]\n  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr %array, align 4");
        for kind in ['u', 'd'] {
            let fuel = self.value(&format!("and i32 %{kind}, 7"));
            let others =
                [("flag", "i1", "false"), ("real", "float", "20.0"), ("long", "i64", "5"), ("fuel", "i32", &fuel)];
            for (name, ty, start) in others {
                self.line(&format!("%{kind}{name} = alloca {ty}\n  store {ty} {start}, ptr %{kind}{name}"));
            }
            for index in 0..self.variables {
                let factor = self.rng.i32(..) | 1;
                let start = self.value(&format!("mul i32 %{kind}, {factor}"));
                self.line(&format!("%{kind}{index} = alloca i32\n  store i32 {start}, ptr %{kind}{index}"));
            }
        }
        self.line("br label %b0\nnever:\n  unreachable");
    }

    fn finish(&mut self) {
        let mut sum = "0".to_owned();
        for kind in ['u', 'd'] {
            let (long, flag) = (self.value(&format!("load i64, ptr %{kind}long")), self.condition(kind));
            let middle = self.value(&format!("lshr i64 {long}, 16"));
            let mut parts = vec![format!("trunc i64 {middle} to i32"), format!("zext i1 {flag} to i32")];
            parts.extend((0..self.variables).map(|index| format!("load i32, ptr %{kind}{index}")));
            for part in parts {
                let (part, scaled) = (self.value(&part), self.value(&format!("mul i32 {sum}, 31")));
                sum = self.value(&format!("add i32 {scaled}, {part}"));
            }
        }
        self.line(&format!("ret i32 {sum}"));
    }
}

/// `i32 @fN(i32 %d, i32 %u, ptr %out)`, and a kernel that calls it. Some are inlined, and some are short of registers.
fn function(seed: u64, number: u64) -> (String, String) {
    let mut rng = Rng::with_seed(seed * FUNCTIONS + number);
    let (is_crowded, is_inlined) = (rng.u32(..4) == 0, rng.bool());
    let limits = if is_crowded { r#""amdgpu-num-vgpr"="16" "amdgpu-num-sgpr"="24""# } else { "" };
    let mut writer = Writer {
        text: format!(
            "define i32 @f{number}(i32 %d, i32 inreg %u, ptr %out) {} {limits} {{\n",
            if is_inlined { "alwaysinline" } else { "noinline" }
        ),
        names: 0,
        blocks: rng.u32(2..16),
        variables: if is_crowded { rng.u32(10..24) } else { rng.u32(1..4) },
        uniformity: rng.u32(10..90),
        has_calls: rng.u32(..3) == 0,
        rng,
    };
    writer.start();
    for block in 0..writer.blocks {
        writer.text += &format!("b{block}:\n");
        (0..writer.rng.u32(..4)).for_each(|_| writer.statement());
        writer.terminator(block);
    }
    writer.text += &format!("b{}:\n", writer.blocks);
    writer.finish();
    let kernel = format!(
        "define amdgpu_kernel void @k{number}(ptr %out, ptr %in) {limits} {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  call void @lane{number}(ptr %out, ptr %in, i32 %lane)
  ret void
}}\n"
    );
    let lane = format!(
        "define internal void @lane{number}(ptr %out, ptr %in, i32 %lane) alwaysinline {{
  %own.in = getelementptr i32, ptr %in, i32 %lane
  %own.out = getelementptr [{WORDS} x i32], ptr %out, i32 %lane
  %d = load i32, ptr %own.in
  %u = load i32, ptr %in
  %result = call i32 @f{number}(i32 %d, i32 inreg %u, ptr %own.out)
  store i32 %result, ptr %own.out
  ret void
}}\n"
    );
    (writer.text + "}\n" + &lane, kernel)
}

/// Prints what each lane of each function leaves in its output.
fn main_function(input: &[u32]) -> String {
    let words: Vec<String> = input.iter().map(|&word| format!("i32 {}", word as i32)).collect();
    let total = u64::from(LANES * WORDS) * FUNCTIONS;
    let calls = (0..FUNCTIONS).map(|number| {
        format!(
            "  call void @lane{number}(ptr getelementptr ([{} x i32], ptr @out, i32 {number}), ptr @in, i32 %lane)\n",
            LANES * WORDS
        )
    });
    format!(
        r#"@in = global [{LANES} x i32] [{}]
@out = global [{total} x i32] zeroinitializer
@format = constant [4 x i8] c"%x\0A\00"
declare i32 @printf(ptr, ...)
define i32 @main() {{
entry:
  br label %run
run:
  %lane = phi i32 [ 0, %entry ], [ %next.lane, %run ]
{}  %next.lane = add i32 %lane, 1
  %more.lanes = icmp ult i32 %next.lane, {LANES}
  br i1 %more.lanes, label %run, label %print
print:
  %index = phi i32 [ 0, %run ], [ %next, %print ]
  %address = getelementptr i32, ptr @out, i32 %index
  %word = load i32, ptr %address
  call i32 (ptr, ...) @printf(ptr @format, i32 %word)
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, {total}
  br i1 %more, label %print, label %done
done:
  ret i32 0
}}
"#,
        words.join(", "),
        calls.collect::<String>()
    )
}

/// Each seed is [`FUNCTIONS`] functions. A module that fails is kept under `target/failures`.
pub fn check(seeds: std::ops::Range<u64>, gpus: &[&Gpu], routes: &[&Route]) -> Result<()> {
    check_all(seeds, |seed| {
        let (functions, kernels): (String, String) = (0..FUNCTIONS).map(|number| function(seed, number)).unzip();
        let (mut rng, folder) = (Rng::with_seed(seed), tempdir()?);
        let input: Vec<u32> = (0..LANES).map(|_| rng.u32(..)).collect();
        let run_passlens = |arguments: &[&str], ending: &str| {
            let path = folder.path().join("input.ll");
            fs::write(&path, format!("{HELPERS}{functions}{ending}"))?;
            limited(300, passlens()).args(arguments).arg(path).succeed()
        };
        let expected = parse_words(&run_passlens(&["run"], &main_function(&input))?)?;
        // Variables become phis, and the tangle is otherwise left as it is.
        let ir = run_passlens(&["opt", "-passes=mem2reg,always-inline"], &kernels)?;
        let check = |gpu: &Gpu, route: &Route| {
            let mut device = load(&ir, gpu, route)?;
            for (number, expected) in expected.chunks((LANES * WORDS) as usize).enumerate() {
                let actual = run(&mut device, &format!("k{number}"), 1, [LANES as u16, 1, 1], &input, expected.len())?;
                expect_same_words(&actual, expected).with_context(|| format!("k{number}"))?;
            }
            anyhow::Ok(())
        };
        let mut pairs = gpus.iter().flat_map(|&gpu| routes.iter().map(move |&route| (gpu, route)));
        let checked = pairs.try_for_each(|(gpu, route)| {
            check(gpu, route).with_context(|| format!("{} by route {}", gpu.cpu(), route.name))
        });
        checked.or_else(|error| Err(error.context(keep(&format!("divergent-{seed}.ll"), &ir)?)))
    })
}
