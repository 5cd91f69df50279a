//! How long compiling takes, beside LLVM.

use anyhow::Result;
use passlens_harness::machine::HOST;
use passlens_harness::route;

use super::Usage;
use crate::flags::Flags;

pub fn run(flags: &Flags) -> Result<()> {
    for program in flags.programs(&["lua", "zlib", "sqlite"])? {
        let (mut ours, mut theirs) = (Usage::default(), Usage::default());
        for ir in program.ir(&HOST, &route::O2)? {
            ours = ours.then(Usage::of_passlens(&ir)?);
            let llvm =
                [&["opt-22".as_ref(), "-S".as_ref()][..], &["llc-22".as_ref(), "-relocation-model=pic".as_ref()]];
            theirs = theirs.then(Usage::of_compiling(llvm, &ir)?);
        }
        println!("{:12}passlens {ours}   LLVM {theirs}   {:.1}x as fast", program.name, theirs.seconds / ours.seconds);
    }
    Ok(())
}
