//! The checks that are run by hand, on as much as there is time for.

use anyhow::Result;
use passlens_harness::{csmith, files};

use crate::flags::Flags;

pub fn files(flags: &Flags) -> Result<()> {
    flags.build_compiler("dev")?;
    let count = files::check(flags.words.first().unwrap_or(&""), flags.get("bless").is_some())?;
    println!("{count} passed, 0 failed");
    Ok(())
}

pub fn csmith(flags: &Flags) -> Result<()> {
    flags.build_compiler("checked")?;
    let (first, count) = (flags.get("first").unwrap_or("1").parse()?, flags.get("count").unwrap_or("1000").parse()?);
    csmith::check(first, count, flags.machine()?, &flags.routes("O0,O2,opt")?)?;
    println!("{count} passed, 0 failed");
    Ok(())
}

pub fn programs(flags: &Flags) -> Result<()> {
    flags.build_compiler("checked")?;
    let (machine, routes) = (flags.machine()?, flags.routes("O2,llc,opt")?);
    let mut failures = 0;
    for program in flags.programs(&[])? {
        for route in &routes {
            match program.check(machine, route) {
                Ok(()) => println!("{} by route {}: right", program.name, route.name),
                Err(error) => {
                    println!("{error:#}");
                    failures += 1;
                }
            }
        }
    }
    anyhow::ensure!(failures == 0, "{failures} failed");
    Ok(())
}

pub fn print_ir_folder(flags: &Flags) -> Result<()> {
    for program in flags.programs(&[])? {
        let files = program.ir(flags.machine()?, flags.routes("O2")?[0])?;
        println!("{}", files[0].parent().unwrap_or(&files[0]).display());
    }
    Ok(())
}
