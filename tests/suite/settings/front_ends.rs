//! What clang and rustc ordinarily write gets no notice, and no flag of theirs is ignored in silence.

use std::fs;

use anyhow::{Context, Result, ensure};
use passlens_harness::process::{Run, tool};
use passlens_harness::{check_all, root, tempdir};

use super::{clang, llc, source};

const X86: &str = "--target=x86_64-linux-gnu";
const M4: &str = "--target=thumbv7em-none-eabihf -mcpu=cortex-m4";
const M55: &str = "--target=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55";
const A15: &str = "--target=armv7a-linux-gnueabihf -mcpu=cortex-a15 -mthumb";
const AARCH64: &str = "--target=aarch64-linux-gnu";
const GPU: &str = "--target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -cl-std=CL2.0";

fn expect_no_notice(ir: &str) -> Result<()> {
    let mut options = passlens::Options::default();
    options.passes = Some("none".into());
    let compilation = passlens::Compilation::new(ir, &options).map_err(|errors| anyhow::anyhow!("{errors:?}"))?;
    ensure!(compilation.diagnostics().is_empty(), "{:?}", compilation.diagnostics());
    Ok(())
}

#[test]
fn ordinary_output_of_clang_gets_no_notice() -> Result<()> {
    let (c, programs) = (source("sample.c"), root().join("tests/programs"));
    let kernels = root().join("tests/gpu/kernels.cl");
    let inputs = [
        (X86, c.clone()),
        ("--target=x86_64-linux-musl -march=haswell -fPIC", c.clone()),
        (X86, programs.join("containers.cpp")),
        ("--target=thumbv7m-none-eabi", c.clone()),
        ("--target=thumbv8m.main-none-eabihf -mcpu=cortex-m33", c.clone()),
        (AARCH64, c.clone()),
        ("--target=arm64-apple-macosx14", c.clone()),
        ("--target=aarch64-linux-android30 -mcpu=cortex-x4", c.clone()),
        (M4, c.clone()),
        (M55, c.clone()),
        ("--target=armv7a-linux-gnueabihf -mcpu=cortex-a15 -mthumb -fno-vectorize -fno-slp-vectorize", c.clone()),
        ("--target=bpf", c.clone()),
        ("--target=bpfel -mcpu=v4", c),
        (GPU, kernels.clone()),
        ("--target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -cl-std=CL2.0", kernels),
    ];
    let runs = inputs
        .iter()
        .flat_map(|input| ["-O0", "-O2 -g -Xclang -disable-llvm-passes", "-Os"].map(|level| (input, level)));
    check_all(runs.collect::<Vec<_>>(), |((flags, file), level)| {
        expect_no_notice(&clang(&format!("{flags} {level}"), file)?).with_context(|| format!("{flags} {level}"))
    })
}

#[test]
fn ordinary_output_of_rustc_gets_no_notice() -> Result<()> {
    check_all(["-Copt-level=0 -g", "-Copt-level=2", "-Copt-level=z -Cpanic=abort -Ctarget-cpu=x86-64-v3"], |flags| {
        let mut rustc = tool("rustc");
        rustc
            .args(flags.split(' '))
            .args(["--edition=2024", "--emit=llvm-ir=-"])
            .arg(root().join("tests/programs/panics.rs"));
        expect_no_notice(&rustc.current_dir(tempdir()?.path()).succeed()?).context(flags)
    })
}

/// Flags in the style of gcc, and for hardening. Where one makes no sense alone, a comma joins it to another.
const FLAGS: [(&str, &str); 6] = [
    (
        X86,
        "-pg -pg,-mfentry -finstrument-functions-after-inlining -finstrument-function-entry-bare -fcf-protection
         -fcf-protection=return -mno-red-zone -fpatchable-function-entry=5 -fpatchable-function-entry=5,2
         -fms-hotpatch -fstack-protector -fstack-protector-strong -fstack-protector-all -fstack-clash-protection
         -fstack-protector-all,-mstack-protector-guard=global -fstack-protector-all,-mstack-protector-guard-reg=gs
         -fstack-protector-all,-mstack-protector-guard-offset=24 -fsanitize=safe-stack -fsanitize=kcfi
         -fsanitize=function -fsplit-stack -fzero-call-used-regs=all -fzero-call-used-regs=used-gpr -mretpoline
         -mretpoline-external-thunk -mlvi-hardening -mlvi-cfi -mseses -mspeculative-load-hardening -mharden-sls=all
         -mfunction-return=thunk-extern -mindirect-branch-cs-prefix -fno-omit-frame-pointer
         -fno-omit-frame-pointer,-momit-leaf-frame-pointer -mstackrealign -mstack-alignment=8 -mstack-alignment=64
         -mgeneral-regs-only -mno-sse -msoft-float -mno-implicit-float -mno-80387 -mcmodel=kernel -mcmodel=medium
         -mcmodel=large -fno-plt -fno-pic -fPIC -fPIC,-fsemantic-interposition -fvisibility=hidden -fno-jump-tables
         -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables -falign-functions=64 -falign-loops=64 -fcommon
         -ftls-model=initial-exec -mno-tls-direct-seg-refs -ftrapv -ftrapv,-ftrap-function=stop -frounding-math
         -ffp-model=strict -ffast-math -fxray-instrument,-fxray-instruction-threshold=1 -mskip-rax-setup,-mno-sse
         -mavx -mavx2 -mavx512f -mbmi2 -mpopcnt -mfma -march=znver3 -mtune=atom -mavx,-mno-vzeroupper -mapxf -mx32
         -frecord-command-line -fexperimental-sanitize-metadata=covered -fno-builtin -ftrivial-auto-var-init=zero
         -fshort-wchar -Os -Oz",
    ),
    (
        AARCH64,
        "-pg -mbranch-protection=bti -mbranch-protection=pac-ret -fstack-protector-all -fstack-clash-protection
         -fsanitize=shadow-call-stack,-ffixed-x18 -ffixed-x9 -ffixed-x20 -ffixed-x1 -fcall-saved-x9 -mstrict-align
         -mharden-sls=all -mtp=el1 -mcmodel=tiny -mcmodel=large,-fno-pic -fomit-frame-pointer
         -fpatchable-function-entry=2 -fzero-call-used-regs=all -mfix-cortex-a53-835769 -mexecute-only -frounding-math",
    ),
    (
        M4,
        "-pg -mno-unaligned-access -mexecute-only -ffixed-r9 -mlong-calls -mno-movt -mfloat-abi=soft -mfloat-abi=softfp
         -fPIC -fshort-enums -fshort-wchar -fno-omit-frame-pointer -mframe-chain=aapcs,-fno-omit-frame-pointer
         -fstack-protector-all -funwind-tables -fsanitize=kcfi -fropi -frwpi -mbig-endian -frounding-math -Os -Oz",
    ),
    (M55, "-mbranch-protection=bti -mbranch-protection=pac-ret -mcpu=cortex-m55+nomve -mcpu=cortex-m55+nofp"),
    (
        A15,
        "-marm -mtp=soft -mtp=tpidrurw -mharden-sls=all -mfpu=vfpv3-d16 -mcpu=cortex-a9 -fno-pic -mrestrict-it -mabi=apcs-gnu",
    ),
    ("--target=bpf", "-mcpu=v1 -mcpu=v2 -mcpu=v4"),
];

/// What `llc` makes of the sample under these flags, and what we make of it or say about it.
fn outputs(flags: &str) -> Result<[String; 2]> {
    let (ir, folder) = (clang(&format!("-O2 {flags}"), &source("sample.c"))?, tempdir()?);
    fs::write(folder.path().join("a.ll"), &ir)?;
    // The IR does not say all of it, so clang tells the code generator by itself.
    let usual = if ir.contains("PIC Level") { "pic" } else { "static" };
    let models = [("-fropi", "ropi"), ("-frwpi", "rwpi"), ("-fno-pic", "static")];
    let asked = models.into_iter().find(|(flag, _)| flags.contains(flag)).map(|(_, model)| model);
    let model = format!("-relocation-model={}", asked.unwrap_or(usual));
    let theirs = tool("llc-22").args([&model, "a.ll", "-o", "-"]).current_dir(folder.path()).outcome()?;
    let ours = llc(&ir, |options| options.relocation_model = asked.map(String::from)).map_or_else(
        |error| error.to_string(),
        |output| {
            let notices: Vec<_> = output.diagnostics.into_iter().map(|notice| notice.message).collect();
            output.text + &notices.concat()
        },
    );
    Ok([theirs.stdout, ours])
}

#[test]
fn a_flag_that_changes_llvms_code_changes_ours_or_is_named() -> Result<()> {
    FLAGS.into_iter().try_for_each(|(machine, flags)| {
        let plain = outputs(machine)?;
        check_all(flags.split_whitespace().collect::<Vec<_>>(), |flag| {
            let [theirs, ours] = outputs(&format!("{machine} {}", flag.replace(",-", " -"))).context(flag)?;
            ensure!(theirs == plain[0] || ours != plain[1], "`{flag}` is ignored in silence with {machine}");
            Ok(())
        })
    })
}
