//! Each of AArch64's rows for integers fires on an example, whose code agrees with the interpreter on edge values.

use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use passlens::{Compilation, Options};
use passlens_harness::process::{Run, limited};
use passlens_harness::{machine, passlens, route, tempdir};
use passlens_opt::rewrite::syntax::{Kind, NodeId, Parser, Predicate, Word, variants};

const CPU: &str = "neoverse-n1";
const PARAMETERS: &str =
    "i64 %x.i64, i64 %y.i64, i64 %z.i64, i64 %w.i64, i32 %x.i32, i32 %y.i32, i32 %z.i32, i32 %w.i32";
#[rustfmt::skip]
const EDGES: [i64; 13] = [
    0, 1, -1, 2, 4096, -4097, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, i64::MAX, i64::MIN,
    0x0123_4567_89ab_cd30, -0x3c5a_9617_e4d2_b87f,
];

/// Writes an example as the body of a function.
struct Writer<'a> {
    parser: Parser<'a>,
    text: String,
    count: usize,
}

impl Writer<'_> {
    fn line(&mut self, instruction: String) -> String {
        self.count += 1;
        self.text += &format!("  %v{} = {instruction}\n", self.count);
        format!("%v{}", self.count)
    }

    fn value(&mut self, id: NodeId, ty: &str) -> String {
        let node = self.parser.tree.nodes[id].clone();
        let name =
            if let Kind::Name(at) = node.kind { self.parser.names.as_ref().unwrap()[usize::from(at)] } else { "" };
        let inner = match name {
            "zext" | "sext" => "i32",
            "trunc" => "i64",
            _ if matches!(node.kind, Kind::Compare(_)) && !ty.starts_with('i') => "i64",
            _ => ty,
        };
        let args: Vec<_> = node.args.iter().map(|&arg| self.value(arg, inner)).collect();
        let instruction = match (node.kind, &args[..]) {
            (Kind::Variable(letter), _) => return format!("%{}.{ty}", char::from(letter)),
            (Kind::Int(number), _) => return number.to_string(),
            (Kind::Word(Word::Width), _) => return ty[1..].into(),
            (Kind::Compare(Predicate::Int(predicate)), [a, b]) => format!("icmp {} {inner} {a}, {b}", predicate.name()),
            (Kind::Logic(op), [a, b]) => format!("{} i1 {a}, {b}", op.name()),
            (Kind::Op(_), [a, b]) if !node.flags.is_empty() => format!("or disjoint {ty} {a}, {b}"),
            (Kind::Op(op), [a, b]) => format!("{} {ty} {a}, {b}", op.name()),
            (Kind::Op(_), [condition, a, b]) => format!("select i1 {condition}, {ty} {a}, {ty} {b}"),
            (_, [a]) if name == "byte" => format!("sext i8 {} to {ty}", self.line(format!("trunc {ty} {a} to i8"))),
            (_, [a]) if name == "bit" => format!("zext i1 {a} to {ty}"),
            (_, [a]) if name == "mask" => format!("sext i1 {a} to {ty}"),
            (_, [a]) if inner != ty => format!("{name} {inner} {a} to {ty}"),
            (_, [a]) if matches!(name, "ctlz" | "cttz") => format!("call {ty} @llvm.{name}.{ty}({ty} {a}, i1 false)"),
            _ => format!("call {ty} @llvm.{name}.{ty}({ty} {})", args.join(&format!(", {ty} "))),
        };
        self.line(instruction)
    }
}

fn function(index: usize, example: &str) -> Result<String> {
    let (ty, expression) = example.split_once(':').context("an example has a type")?;
    let mut writer = Writer { parser: Parser::new(expression), text: String::new(), count: 0 };
    writer.parser.names = Some(Vec::new());
    let root = writer.parser.expression().map_err(|fault| anyhow!("{example}: {fault}"))?;
    let bits = match ty {
        "half" => "i16",
        "float" | "i32" => "i32",
        _ => "i64",
    };
    for letter in ["x", "y"].into_iter().filter(|_| ty != bits) {
        let narrow =
            writer.line(format!("{} i64 %{letter}.i64 to {bits}", if bits == "i64" { "bitcast" } else { "trunc" }));
        writer.text += &format!("  %{letter}.{ty} = bitcast {bits} {narrow} to {ty}\n");
    }
    let value = writer.value(root, ty);
    // In memory, no extension of the result can take part in the pattern.
    Ok(format!(
        "define void @f{index}({PARAMETERS}) {{\n{}  store {ty} {value}, ptr @result\n  ret void\n}}\n",
        writer.text
    ))
}

/// Prints a line for each function: a hash of its results on each pair of edge values.
fn driver(count: usize) -> String {
    let edges = EDGES.map(|edge| format!("i64 {edge}")).join(", ");
    let pick = |(letter, divisor): (&str, usize)| {
        format!(
            "  %{letter}.round = udiv i64 %round, {divisor}
  %{letter}.step = mul i64 %{letter}.round, {step}
  %{letter}.index = urem i64 %{letter}.step, 13
  %{letter}.at = getelementptr i64, ptr @edges, i64 %{letter}.index
  %{letter}.i64 = load i64, ptr %{letter}.at
  %{letter}.i32 = trunc i64 %{letter}.i64 to i32\n",
            step = if matches!(letter, "z" | "w") { 5 } else { 1 }
        )
    };
    let picks = [("x", 1), ("y", 13), ("z", 13), ("w", 1)].map(pick).concat();
    let calls: String = (0..count).map(|index| format!("  call void @run(ptr @f{index})\n")).collect();
    format!(
        r#"@edges = constant [13 x i64] [{edges}]
@result = dso_local global i64 0
@format = constant [5 x i8] c"%lx\0A\00"
declare i32 @printf(ptr, ...)
define void @run(ptr %function) {{
entry:
  store i64 0, ptr @result
  br label %loop
loop:
  %round = phi i64 [0, %entry], [%next, %loop]
  %hash = phi i64 [0, %entry], [%mixed, %loop]
{picks}  call void %function({PARAMETERS})
  %result = load i64, ptr @result
  %turned = call i64 @llvm.fshl.i64(i64 %hash, i64 %hash, i64 7)
  %scaled = mul i64 %turned, 1000003
  %mixed = add i64 %scaled, %result
  %next = add i64 %round, 1
  %done = icmp eq i64 %next, 169
  br i1 %done, label %end, label %loop
end:
  call i32 (ptr, ...) @printf(ptr @format, i64 %mixed)
  ret void
}}
define i32 @main() {{
{calls}  ret i32 0
}}
"#
    )
}

fn examples() -> Vec<String> {
    let lines = include_str!("aarch64_integers.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).flat_map(variants).collect()
}

fn program(examples: &[String]) -> Result<String> {
    let functions: Result<String> = examples.iter().enumerate().map(|(index, text)| function(index, text)).collect();
    Ok(functions? + &driver(examples.len()))
}

#[test]
fn every_row_has_an_example() -> Result<()> {
    let examples = examples();
    let mut options = Options::default();
    (options.cpu, options.passes) = (Some(CPU.into()), Some(String::new()));
    let mut compilation = Compilation::new(&program(&examples)?, &options).map_err(|errors| anyhow!("{errors:?}"))?;
    compilation.finish();
    let mut missing: Vec<_> = passlens_aarch64::integer_patterns().iter().map(|rule| rule.identity).collect();
    for name in (0..examples.len()).map(|index| format!("f{index}")) {
        let step = compilation.steps(&name).iter().position(|step| step.pass == "isel").context("isel")?;
        let rewrites = compilation.view(&name, step, None).context("a view")?.rewrites;
        missing.retain(|&identity| rewrites.iter().all(|rewrite| rewrite.identity != identity));
    }
    ensure!(missing.is_empty(), "no example selects\n{}", missing.join("\n"));
    Ok(())
}

#[test]
fn the_examples_agree_with_the_interpreter() -> Result<()> {
    let (examples, machine, folder) = (examples(), machine::with_cpu(CPU)?, tempdir()?);
    let (ir, executable) = (folder.path().join("rows.ll"), folder.path().join("rows"));
    fs::write(&ir, program(&examples)?)?;
    let expected = limited(120, passlens()).arg("run").arg(&ir).succeed()?;
    machine.link(&[route::BACK_END.compile(machine, &ir, folder.path())?], &executable)?;
    let actual = machine.run(&executable, &[])?.stdout;
    ensure!(actual.lines().count() == examples.len(), "the program stops early");
    for ((example, actual), expected) in examples.iter().zip(actual.lines()).zip(expected.lines()) {
        ensure!(actual == expected, "`{example}` is miscompiled");
    }
    Ok(())
}
