//! Reads the functions of `arm_neon.h` and `arm_fp16.h` out of the installed headers.

use std::collections::BTreeMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use passlens_harness::process::{Run, tool};

pub const INCLUDES: &str = "#include <arm_neon.h>\n#include <arm_fp16.h>\n";
pub const POINTER: &str = "void *";
/// Parts of the names of the functions for later extensions: 8-bit floats, look-up tables and the like.
const LATER: [&str; 8] = ["mf8", "fpm", "luti", "vamax", "vamin", "vscale", "vldap1", "vstl1"];
/// No function takes a constant this large, so clang answers with the range.
const TOO_LARGE: usize = 1000;

pub fn clang() -> Command {
    let mut clang = tool("clang-22");
    clang.args(["--target=aarch64-linux-gnu", "-march=armv8.6-a+fp16+fp16fml+aes+sha2+sha3+sm4", "-ffreestanding"]);
    clang
}

pub enum Parameter {
    Value(String),
    Constant(RangeInclusive<usize>),
}

pub struct Function {
    pub name: String,
    pub result: String,
    pub parameters: Vec<Parameter>,
}

impl Function {
    /// From `ATTRIBUTES))) RESULT NAME(TYPE __p0, …) {`.
    fn inline(line: &str) -> Option<Self> {
        let (head, parameters) = line.strip_prefix("static __inline__")?.rsplit_once('(')?;
        let (result, name) = head.rsplit_once(") ")?.1.split_once(' ')?;
        let parameter = |text: &str| Some(Parameter::Value(text.split_once(" __p")?.0.into()));
        let parameters = parameters.split(", ").map(parameter).collect::<Option<_>>()?;
        Some(Self { name: name.into(), result: result.into(), parameters })
    }

    /// From a macro, which copies each argument that need not be a constant into a variable of its type.
    fn of_macro(line: &str) -> Option<Self> {
        let (head, body) = line.strip_prefix("#define ")?.split_once(") __extension__ ({ ")?;
        let (name, parameters) = head.split_once('(')?;
        let first_word = |statement: &str| statement.split(' ').next().map(String::from);
        let parameter = |(index, parameter): (usize, &str)| {
            let copy = body.split("; ").find(|statement| statement.ends_with(&format!("= {parameter}")));
            match copy.and_then(first_word) {
                Some(ty) => Parameter::Value(ty),
                None if name.starts_with("vcreate") => Parameter::Value("uint64_t".into()),
                None if index == 0 => Parameter::Value(POINTER.into()),
                None => Parameter::Constant(0..=0),
            }
        };
        let result = body.split("; ").next().filter(|first| first.contains(" __ret")).and_then(first_word);
        let parameters = parameters.split(',').enumerate().map(parameter).collect();
        Some(Self { name: name.into(), result: result.unwrap_or("void".into()), parameters })
    }

    /// The types of the parameters that are no constants.
    pub fn types(&self) -> Vec<&str> {
        self.parameters.iter().filter_map(|it| if let Parameter::Value(ty) = it { Some(&**ty) } else { None }).collect()
    }

    /// One line that defines `wrap_NAME`. `constant` is given the place and the range of each constant.
    pub fn wrapper(&self, constant: &mut dyn FnMut(usize, &RangeInclusive<usize>) -> usize) -> String {
        let (mut declared, mut passed) = (Vec::new(), Vec::new());
        for (index, parameter) in self.parameters.iter().enumerate() {
            passed.push(match parameter {
                Parameter::Value(ty) => {
                    declared.push(format!("{ty} a{index}"));
                    format!("a{index}")
                }
                Parameter::Constant(range) => constant(index, range).to_string(),
            });
        }
        let Self { name, result, .. } = self;
        format!("{result} wrap_{name}({}) {{ return {name}({}); }}\n", declared.join(", "), passed.join(", "))
    }
}

/// The functions that `wanted` lets through, in the order of their names.
pub fn functions(folder: &Path, mut wanted: impl FnMut(&str) -> bool) -> Result<Vec<Function>> {
    let source = folder.join("probe.c");
    fs::write(&source, INCLUDES)?;
    let text = clang().args(["-E", "-dD", "-P"]).arg(&source).succeed()?;
    let all = text.lines().filter_map(|line| Function::inline(line).or_else(|| Function::of_macro(line)));
    let is_supported = |name: &str| name.starts_with('v') && !LATER.iter().any(|part| name.contains(part));
    let all: BTreeMap<_, _> = all.filter(|it| is_supported(&it.name)).map(|it| (it.name.clone(), it)).collect();
    let mut functions: Vec<_> = all.into_values().filter(|it| wanted(&it.name)).collect();

    let probes: String = functions.iter().map(|it| it.wrapper(&mut |index, _| TOO_LARGE + index)).collect();
    fs::write(&source, format!("{INCLUDES}#line 1 \"probe\"\n{probes}"))?;
    let flags = ["-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics", "-w"];
    for error in clang().args(flags).arg(&source).outcome()?.stderr.lines().filter(|line| line.contains("error: ")) {
        let numbers: Vec<usize> = error.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect();
        let [line, _, value, low, high] = numbers.try_into().ok().with_context(|| error.to_owned())?;
        functions[line - 1].parameters[value - TOO_LARGE] = Parameter::Constant(low..=high);
    }
    Ok(functions)
}
