//! Real programs. Each has a `main` in `tests/programs` that takes a number of rounds and prints what it computed.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::machine::{HOST, Machine};
use crate::process::{Run, expect_same_text, tool};
use crate::route::{self, Route};
use crate::{cached, check_all, root};

pub struct Program {
    pub name: &'static str,
    main: &'static str,
    library: Option<Library>,
    /// Enough for about half a second.
    pub benchmark_rounds: u32,
}

struct Library {
    /// The crate that carries the sources, and the start of the path of their folder in it.
    package: &'static str,
    folder: &'static str,
    wanted: fn(&str) -> bool,
}

const fn library(package: &'static str, folder: &'static str, wanted: fn(&str) -> bool) -> Option<Library> {
    Some(Library { package, folder, wanted })
}

#[rustfmt::skip]
pub const ALL: &[Program] = &[
    Program { name: "lua", main: "lua.c", benchmark_rounds: 40,
              library: library("lua-src", "lua-5.4", |file| !matches!(file, "lua.c" | "luac.c")) },
    Program { name: "zlib", main: "zlib.c", benchmark_rounds: 30,
              library: library("libz-sys", "src/zlib", |file| !file.starts_with("gz")) },
    Program { name: "lz4", main: "lz4.c", benchmark_rounds: 25,
              library: library("lz4-sys", "liblz4/lib", |file| matches!(file, "lz4.c" | "lz4hc.c" | "xxhash.c")) },
    Program { name: "sqlite", main: "sqlite.c", benchmark_rounds: 12,
              library: library("libsqlite3-sys", "sqlite3", |file| file == "sqlite3.c") },
    Program { name: "containers", main: "containers.cpp", benchmark_rounds: 100, library: None },
    Program { name: "coroutines", main: "coroutines.cpp", benchmark_rounds: 30, library: None },
    Program { name: "panics", main: "panics.rs", benchmark_rounds: 100, library: None },
    Program { name: "system", main: "system.c", benchmark_rounds: 1, library: None },
];

pub fn named(name: &str) -> Result<&'static Program> {
    let names = || ALL.iter().map(|program| program.name).collect::<Vec<_>>().join(", ");
    ALL.iter().find(|program| program.name == name).with_context(|| format!("the programs are {}", names()))
}

impl Library {
    fn source_folder(&self) -> Result<PathBuf> {
        let mut cargo = tool("cargo");
        cargo.args(["metadata", "--locked", "--format-version=1", "--manifest-path"]);
        let metadata: serde_json::Value =
            serde_json::from_str(&cargo.arg(root().join("tests/programs/sources/Cargo.toml")).succeed()?)?;
        let package = metadata["packages"].as_array().into_iter().flatten().find(|entry| entry["name"] == self.package);
        let manifest =
            package.and_then(|entry| entry["manifest_path"].as_str()).context("the crate with the sources")?;
        let start = Path::new(manifest).with_file_name(self.folder);
        let siblings = sorted_entries(start.parent().context("a folder in the crate")?)?;
        let starts_right = |path: &PathBuf| path.to_string_lossy().starts_with(&*start.to_string_lossy());
        siblings.into_iter().find(starts_right).with_context(|| format!("no folder {}", start.display()))
    }
}

pub fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

impl Program {
    /// Changes when the program's sources do, so that nothing stale is taken from the cache.
    fn cache_name(&self) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        for file in [self.main, "workout.lua", "sample.h", "sources/Cargo.lock"] {
            fs::read(root().join("tests/programs").join(file))?.hash(&mut hasher);
        }
        Ok(format!("programs/{}-{:04x}", self.name, hasher.finish() as u16))
    }

    /// The front end's IR, a file for each source file, all in one folder. The file with `main` is `main.ll`.
    pub fn ir(&self, machine: &dyn Machine, route: &Route) -> Result<Vec<PathBuf>> {
        let folder = cached(format!("{}/{}", self.cache_name()?, route.input_name(machine)), |folder| {
            fs::create_dir(folder)?;
            let mut sources = vec![(root().join("tests/programs").join(self.main), folder.join("main.ll"))];
            let mut flags = machine.clang_flags();
            if let Some(library) = &self.library {
                let source_folder = library.source_folder()?;
                flags.push(format!("-I{}", source_folder.display()));
                for source in sorted_entries(&source_folder)? {
                    let name = source.file_name().unwrap_or_default().to_string_lossy().into_owned();
                    if name.ends_with(".c") && (library.wanted)(&name) {
                        sources.push((source, folder.join(name).with_extension("ll")));
                    }
                }
            }
            check_all(sources, |(source, ir)| {
                self.front_end(route, &flags).arg(source).arg("-o").arg(ir).succeed().map(drop)
            })
        })?;
        sorted_entries(&folder)
    }

    fn is_rust(&self) -> bool {
        self.main.ends_with(".rs")
    }

    fn front_end(&self, route: &Route, clang_flags: &[String]) -> std::process::Command {
        let mut command = tool(if self.is_rust() { "rustc" } else { "clang-22" });
        if self.is_rust() {
            command.args([
                "--edition=2024",
                "--emit=llvm-ir",
                "-Copt-level=2",
                "-Ccodegen-units=1",
                "-Cprefer-dynamic",
            ]);
            command.args((!route.preoptimised).then_some("-Cno-prepopulate-passes"));
        } else {
            command.args(route.clang_flags()).args(clang_flags);
            command.args(self.main.ends_with(".cpp").then_some("-std=c++20"));
        }
        command
    }

    /// Gives the executable. The IR and assembly on the way to it stay beside it.
    pub fn build(&self, machine: &dyn Machine, route: &Route) -> Result<PathBuf> {
        let name = format!("{}/{}-{}", self.cache_name()?, machine.cpu(), route.name);
        let build_in = |folder: &Path| {
            fs::create_dir_all(folder)?;
            let files = self.ir(machine, route)?;
            let object = |ir: &PathBuf| folder.join(ir.file_name().unwrap_or_default()).with_extension("o");
            check_all(&files, |ir| route.compile(machine, ir, folder).map(drop))?;
            let inputs: Vec<_> = files.iter().map(object).chain(self.runtime()?).collect();
            machine.link(&inputs, &folder.join("program"))
        };
        let folder = if route.is_peer() {
            cached(name, build_in)?
        } else {
            let folder = root().join("target").join(name);
            build_in(&folder)?;
            folder
        };
        Ok(folder.join("program"))
    }

    /// The linker's arguments for Rust's standard library.
    fn runtime(&self) -> Result<Vec<PathBuf>> {
        if !self.is_rust() {
            return Ok(Vec::new());
        }
        let folder = tool("rustc").arg("--print=target-libdir").succeed()?;
        let is_std = |path: &PathBuf| {
            path.extension().is_some_and(|end| end == "so") && path.to_string_lossy().contains("libstd-")
        };
        let library = sorted_entries(Path::new(folder.trim()))?.into_iter().find(is_std).context("Rust's libstd")?;
        Ok(vec![library, format!("-Wl,-rpath,{}", folder.trim()).into()])
    }

    /// Built by `route`, it must print what it prints when LLVM builds it for the host.
    pub fn check(&self, machine: &dyn Machine, route: &Route) -> Result<()> {
        let output = |machine: &dyn Machine, route| {
            let program = self.build(machine, route)?;
            let outcome = machine.run(&program, &[])?;
            ensure!(outcome.status == 0, "{} exits with {}:\n{}", program.display(), outcome.status, outcome.stdout);
            Ok(outcome.stdout)
        };
        let compare = || {
            let (actual, expected) = (output(machine, route)?, output(&HOST, &route::LLVM_O0)?);
            // LLVM 22's optimiser makes the coroutines run some destructors twice, and a back end has to follow its IR.
            let is_changed_by_llvm = route.preoptimised && self.name == "coroutines";
            let follows_its_ir = || is_changed_by_llvm && output(machine, &route::LLVM_O2).is_ok_and(|it| it == actual);
            if actual != expected && follows_its_ir() { Ok(()) } else { expect_same_text(&actual, &expected) }
        };
        compare().with_context(|| format!("{} for {} by route {}", self.name, machine.cpu(), route.name))
    }
}
