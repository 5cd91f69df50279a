//! Random C signatures, called from our code into LLVM's and from LLVM's into ours.

use std::fs;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use passlens_harness::machine::Machine;
use passlens_harness::process::{Run, tool};
use passlens_harness::route::{self, Route};
use passlens_harness::{check_all, tempdir};

const FUNCTIONS: u32 = 24;

/// What a target's C has.
#[derive(Clone, Copy)]
pub struct Features {
    pub scalars: &'static [&'static str],
    /// Elements of vectors of 8 and 16 bytes.
    pub lanes: &'static [&'static str],
    pub structs: bool,
    /// Many of the structures have members of one type.
    pub homogeneous: bool,
    pub variadic: bool,
    pub max_params: u32,
}

const SCALARS: [&str; 16] = [
    "_Bool",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long long",
    "float",
    "float",
    "double",
    "double",
    "_Float16",
    "long double",
    "__int128",
    "__float128",
];

impl Features {
    pub const INTEGERS: Self = Self {
        scalars: SCALARS.split_at(8).0,
        lanes: &[],
        structs: false,
        homogeneous: false,
        variadic: false,
        max_params: 5,
    };
    pub const PORTABLE: Self = Self {
        scalars: SCALARS.split_at(12).0,
        lanes: &["short", "int", "float"],
        structs: true,
        homogeneous: false,
        variadic: true,
        max_params: 16,
    };
    pub const X86_64: Self = Self { scalars: &SCALARS, ..Self::PORTABLE };

    pub fn of(triple: &str) -> Self {
        match triple {
            // These have no `__float128`.
            _ if super::is_aarch64(triple) => {
                Self { scalars: SCALARS.split_at(15).0, homogeneous: true, ..Self::PORTABLE }
            }
            _ if triple.contains("apple") => Self { scalars: SCALARS.split_at(15).0, ..Self::PORTABLE },
            _ if triple.starts_with("x86_64") => Self::X86_64,
            _ => Self::PORTABLE,
        }
    }
}

/// A type, with the path to each scalar in it and that scalar's type.
#[derive(Clone)]
struct CType {
    name: String,
    leaves: Vec<(String, &'static str)>,
}

/// Two files of C. The callee checks its arguments and the caller the result, and each names what is wrong.
pub struct Program {
    pub caller: String,
    pub callee: String,
}

struct Generator {
    rng: Rng,
    features: Features,
    declarations: String,
    count: u32,
}

impl Generator {
    fn pick(&mut self, names: &[&'static str]) -> &'static str {
        names[self.rng.u32(..names.len() as u32) as usize]
    }

    fn any_type(&mut self, depth: u32) -> CType {
        self.count += 1;
        let name = format!("T{}", self.count);
        let mut leaves = Vec::new();
        match self.rng.u32(..12) {
            0..4 if depth > 0 && self.features.structs => {
                let mut fields = String::new();
                for field in 0..self.rng.u32(1..5) {
                    let (ty, length) =
                        (self.any_type(depth - 1), if self.rng.u32(..5) == 0 { self.rng.u32(2..6) } else { 1 });
                    fields += &format!(" {} f{field}[{length}];", ty.name);
                    let paths = (0..length).flat_map(|index| {
                        ty.leaves.iter().map(move |(path, it)| (format!(".f{field}[{index}]{path}"), *it))
                    });
                    leaves.extend(paths);
                }
                let packed = if self.rng.u32(..10) == 0 { " __attribute__((packed))" } else { "" };
                self.declarations += &format!("typedef struct{packed} {{{fields} }} {name};\n");
            }
            5 | 6 if depth > 0 && self.features.homogeneous => {
                let (member, count) = (self.any_type(0), self.rng.u32(1..6));
                let align = if self.rng.u32(..5) == 0 { " __attribute__((aligned(16)))" } else { "" };
                self.declarations += &format!("typedef struct {{ {} all[{count}]{align}; }} {name};\n", member.name);
                for index in 0..count {
                    leaves.extend(member.leaves.iter().map(|(path, it)| (format!(".all[{index}]{path}"), *it)));
                }
            }
            4 if !self.features.lanes.is_empty() => {
                let (lane, bytes) = (self.pick(self.features.lanes), 8 << self.rng.u32(..2));
                self.declarations += &format!("typedef {lane} {name} __attribute__((vector_size({bytes})));\n");
                leaves
                    .extend((0..bytes / if lane == "short" { 2 } else { 4 }).map(|index| (format!("[{index}]"), lane)));
            }
            _ => {
                let scalar = self.pick(self.features.scalars);
                return CType { name: scalar.into(), leaves: vec![(String::new(), scalar)] };
            }
        }
        CType { name, leaves }
    }

    /// A statement that gives a variable random contents, and one that checks them.
    fn contents(&mut self, ty: &CType, variable: &str, function: u32) -> (String, String) {
        let (mut fill, mut same) = (format!("  {} {variable};", ty.name), Vec::new());
        for (path, scalar) in &ty.leaves {
            let value = match *scalar {
                "__int128" => format!("((__int128){}LL << 64 | {}ULL)", self.rng.i64(1..), self.rng.u64(..)),
                _ if scalar.contains("loat") || scalar.contains("double") => format!("{}.25", self.rng.i32(-400..400)),
                "_Bool" => self.rng.u32(..2).to_string(),
                _ => format!("({scalar}){}ULL", self.rng.u64(..)),
            };
            fill += &format!(" {variable}{path} = {value};");
            same.push(format!("{variable}{path} == {value}"));
        }
        (fill + "\n", format!("  if (!({})) puts(\"f{function} {variable}\");\n", same.join(" && ")))
    }

    fn function(&mut self, index: u32, program: &mut Program) {
        let (result, count) = (self.any_type(2), self.rng.u32(1..=self.features.max_params));
        let fixed = if self.features.variadic && self.rng.u32(..4) == 0 { self.rng.u32(1..=count) } else { count + 1 };
        let (mut params, mut args, mut fills, mut checks) = (Vec::new(), Vec::new(), String::new(), String::new());
        for position in 0..count {
            let (mut ty, name) = (self.any_type(2), format!("a{position}"));
            // C promotes what is passed through an ellipsis.
            while position + 1 >= fixed
                && !(ty.name.starts_with('T') || matches!(&*ty.name, "int" | "long long" | "double" | "long double"))
            {
                ty = self.any_type(2);
            }
            let (fill, check) = self.contents(&ty, &name, index);
            if position < fixed {
                params.push(format!("{} {name}", ty.name));
            } else {
                checks += &format!("  {0} {name} = __builtin_va_arg(list, {0});\n", ty.name);
            }
            (fills, checks) = (fills + &fill, checks + &check);
            args.push(name);
        }
        if fixed <= count {
            params.push("...".into());
            checks = format!(
                "  __builtin_va_list list;\n  __builtin_va_start(list, a{});\n{checks}  __builtin_va_end(list);\n",
                fixed - 1
            );
        }
        let (fill, check) = self.contents(&result, "result", index);
        let head = format!("{} f{index}({})", result.name, params.join(", "));
        self.declarations += &format!("{head};\n");
        program.callee += &format!("{head} {{\n{checks}{fill}  return result;\n}}\n");
        program.caller += &format!(
            "void call{index}(void) {{\n{fills}  {} result = f{index}({});\n{check}}}\n",
            result.name,
            args.join(", ")
        );
    }
}

impl Program {
    /// When all is right, it prints `done` and nothing else.
    pub fn new(seed: u64, features: Features) -> Self {
        let declarations = "int puts(const char *);\n".into();
        let mut generator = Generator { rng: Rng::with_seed(seed), features, declarations, count: 0 };
        let mut program = Self { caller: String::new(), callee: String::new() };
        (0..FUNCTIONS).for_each(|index| generator.function(index, &mut program));
        let calls: String = (0..FUNCTIONS).map(|index| format!("  call{index}();\n")).collect();
        let caller =
            format!("{}{}int main(void) {{\n{calls}  puts(\"done\");\n}}\n", generator.declarations, program.caller);
        Self { caller, callee: generator.declarations + &program.callee }
    }

    fn check(&self, machine: &dyn Machine, route: &Route) -> Result<()> {
        let (ours, theirs) = (tempdir()?, tempdir()?);
        let mut objects = Vec::new();
        for (name, text) in [("caller", &self.caller), ("callee", &self.callee)] {
            let source = ours.path().join(format!("{name}.c"));
            fs::write(&source, text)?;
            // LLVM cannot compile all that its own optimiser makes of these for MVE.
            let (ir, plain) = (source.with_extension("ours.ll"), source.with_extension("plain.ll"));
            for (route, output) in [(route, &ir), (&route::O0, &plain)] {
                let mut clang = tool("clang-22");
                clang.args(machine.clang_flags()).args(route.clang_flags());
                clang.arg(&source).arg("-o").arg(output).succeed()?;
            }
            objects.push([
                route.compile(machine, &ir, ours.path())?,
                route::LLVM_O2.compile(machine, &plain, theirs.path())?,
            ]);
        }
        let run = |caller: usize, callee: usize| {
            let program = ours.path().join("program");
            machine.link(&[objects[0][caller].clone(), objects[1][callee].clone()], &program)?;
            machine.run(&program, &[])
        };
        // On a function where LLVM disagrees with itself there is nothing to agree with.
        let reference = run(1, 1)?;
        ensure!(reference.stdout.ends_with("done\n"), "LLVM's own code exits with {}", reference.status);
        for (caller, direction) in ["our calls of LLVM's code", "LLVM's calls of our code"].into_iter().enumerate() {
            let outcome = run(caller, 1 - caller)?;
            let is_known =
                |line: &&str| reference.stdout.lines().any(|known| known.split(' ').next() == line.split(' ').next());
            let wrong = outcome.stdout.lines().find(|line| !is_known(line));
            let function = wrong.and_then(|line| line.split(' ').next()).map(|name| format!(" {name}("));
            let head = function.and_then(|name| self.callee.lines().find(|line| line.contains(&name))).unwrap_or("");
            ensure!(
                outcome.status == 0 && wrong.is_none(),
                "{direction} exit with {}: {} {head}",
                outcome.status,
                wrong.unwrap_or("")
            );
        }
        Ok(())
    }
}

/// Each program that fails is kept under `target/failures`.
pub fn check(seeds: std::ops::Range<u64>, features: Features, machine: &dyn Machine, routes: &[&Route]) -> Result<()> {
    check_all(seeds, |seed| {
        let program = Program::new(seed, features);
        routes
            .iter()
            .try_for_each(|route| program.check(machine, route).with_context(|| format!("route {}", route.name)))
            .or_else(|error| {
                super::keep(&format!("{}-{seed}-caller.c", machine.cpu()), &program.caller)?;
                Err(error.context(super::keep(&format!("{}-{seed}-callee.c", machine.cpu()), &program.callee)?))
            })
    })
}
