//! How fast small loops run on x86-64-v3, by one route against another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use passlens_harness::machine::{self, Machine};
use passlens_harness::process::{Run, tool};
use passlens_harness::route::Route;
use passlens_harness::{root, tempdir};

use crate::flags::Flags;

/// The builds take turns, so that a busy moment hits each alike.
const REPEATS: usize = 7;

struct Kernel {
    checksum: String,
    /// The best for each route.
    nanoseconds: Vec<f64>,
}

pub fn run(flags: &Flags) -> Result<()> {
    let (machine, routes, folder) = (machine::with_cpu("x86-64-v3")?, flags.routes("O2,llvm-O2")?, tempdir()?);
    let programs = routes.iter().map(|route| build(machine, route, folder.path())).collect::<Result<Vec<_>>>()?;
    let mut kernels = BTreeMap::new();
    for index in (0..routes.len()).cycle().take(REPEATS * routes.len()) {
        let outcome = machine.run(&programs[index], &[])?;
        ensure!(outcome.status == 0, "the build by route {} exits with {}", routes[index].name, outcome.status);
        for line in outcome.stdout.lines() {
            let [name, checksum, time] = line.split(' ').collect::<Vec<_>>()[..] else { bail!("it prints {line}") };
            let new = || Kernel { checksum: checksum.into(), nanoseconds: vec![f64::INFINITY; routes.len()] };
            let kernel = kernels.entry(name.to_owned()).or_insert_with(new);
            ensure!(kernel.checksum == checksum, "{name} gives another checksum by route {}", routes[index].name);
            kernel.nanoseconds[index] = kernel.nanoseconds[index].min(time.parse()?);
        }
    }
    let rows = kernels.iter().map(|(name, kernel)| (name.as_str(), kernel.nanoseconds.clone()));
    super::print_ratios(&routes, &rows.collect::<Vec<_>>(), |time| format!("{time:6.0} ns"));
    Ok(())
}

fn build(machine: &dyn Machine, route: &Route, folder: &Path) -> Result<PathBuf> {
    let (sources, program) = (root().join("tests/programs/vectors"), folder.join(route.name));
    let (ir, driver) = (program.with_extension("ll"), folder.join("driver.o"));
    let mut clang = tool("clang-22");
    clang.args(route.clang_flags()).args(machine.clang_flags()).arg(sources.join("kernels.c"));
    clang.arg("-o").arg(&ir).succeed()?;
    machine.gcc()?.args(["-O2", "-c"]).arg(sources.join("driver.c")).arg("-o").arg(&driver).succeed()?;
    machine.link(&[route.compile(machine, &ir, folder)?, driver], &program)?;
    Ok(program)
}
