//! The targets, and how the input and the options choose one.

use passlens_codegen::Target;
use passlens_ir::{Diagnostic, Module};

use crate::Options;

struct Family {
    name: &'static str,
    /// How its triples start.
    architectures: &'static [&'static str],
    /// The default comes first.
    cpus: &'static [&'static str],
    /// The CPU for a triple of this family, when nothing names one.
    cpu_for_triple: fn(&str) -> &'static str,
    /// From one of `cpus`, a list of features, and the triple that was asked for, which may be empty or foreign.
    create: fn(&str, &str, &str) -> Option<Box<dyn Target>>,
}

/// IR for a machine that we lack goes to the first of these with its pointer width.
const FAMILIES: &[Family] = &[
    Family {
        name: "x86-64",
        architectures: &["x86_64", "x86-64", "amd64"],
        cpus: passlens_x86::features::CPUS,
        cpu_for_triple: |_| "x86-64",
        create: |cpu, features, _| Some(Box::new(passlens_x86::X86::new(cpu, features)?)),
    },
    Family {
        name: "arm",
        architectures: &["arm", "thumb"],
        cpus: passlens_arm::features::CPUS,
        cpu_for_triple: passlens_arm::features::cpu_for_triple,
        create: |cpu, features, triple| Some(Box::new(passlens_arm::Arm::new(cpu, features, triple)?)),
    },
    Family {
        name: "amdgpu",
        architectures: &["amdgcn", "amdgpu"],
        cpus: passlens_amdgpu::features::CPUS,
        cpu_for_triple: |_| "gfx1100",
        create: |cpu, _, _| Some(Box::new(passlens_amdgpu::Amdgpu::new(cpu)?)),
    },
    Family {
        name: "bpf",
        architectures: &["bpf"],
        cpus: passlens_bpf::CPUS,
        cpu_for_triple: |_| "v3",
        create: |cpu, _, _| Some(Box::new(passlens_bpf::Bpf::new(cpu)?)),
    },
];

/// A target that [`Options::target`] can name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetInfo {
    pub name: &'static str,
    /// The default comes first.
    pub cpus: &'static [&'static str],
}

pub fn targets() -> Vec<TargetInfo> {
    FAMILIES.iter().map(|family| TargetInfo { name: family.name, cpus: family.cpus }).collect()
}

/// Each target with each of its CPUs.
#[doc(hidden)]
pub fn all() -> impl Iterator<Item = Box<dyn Target>> {
    FAMILIES.iter().flat_map(|family| family.cpus.iter().filter_map(|cpu| (family.create)(cpu, "", "")))
}

pub(crate) struct Choice {
    pub name: &'static str,
    pub target: Box<dyn Target>,
    /// The input was made for this architecture and calling convention, or names none.
    pub is_native: bool,
    /// What to tell someone who will read the assembly.
    pub notices: Vec<Diagnostic>,
}

impl Family {
    fn of(triple: &str) -> Option<&'static Self> {
        let architecture = triple.split('-').next().unwrap_or(triple);
        // These start like a target of ours, but are 64-bit or big-endian.
        if architecture.starts_with("arm64") || architecture.contains("eb") {
            return None;
        }
        FAMILIES.iter().find(|family| family.architectures.iter().any(|start| triple.starts_with(start)))
    }

    fn pointer_bits(&self, module: &Module) -> Option<u32> {
        let layout = (self.create)(self.cpus[0], "", "")?.data_layout();
        Some(passlens_ir::DataLayout::parse(module.ctx.clone(), layout).ok()?.pointer_bits(0))
    }
}

pub(crate) fn choose(module: &Module, options: &Options) -> Result<Choice, Diagnostic> {
    let given = |option: &Option<String>| option.clone().filter(|text| !text.is_empty() && text != "generic");
    let (asked_target, asked_cpu) = (given(&options.target), given(&options.cpu));
    let own_family = Family::of(&module.triple);
    let family = match &asked_target {
        Some(name) => Family::of(name).ok_or_else(|| unknown_target(name))?,
        None => {
            let by_cpu = |family: &&Family| asked_cpu.as_deref().is_some_and(|cpu| family.cpus.contains(&cpu));
            let by_width = |family: &&Family| family.pointer_bits(module) == Some(input_pointer_bits(module));
            FAMILIES
                .iter()
                .find(by_cpu)
                .or(own_family)
                .or_else(|| FAMILIES.iter().find(by_width))
                .unwrap_or(&FAMILIES[0])
        }
    };
    let same_family = own_family.is_some_and(|own| own.name == family.name);
    let asked_triple = asked_target.as_deref().filter(|&name| name != family.name);
    let triple = asked_triple.unwrap_or(if same_family { &module.triple } else { "" });

    let inherits = asked_cpu.is_none() && (same_family || module.triple.is_empty());
    let inherited = |key| shared_attribute(module, key).filter(|_| inherits);
    let cpu = asked_cpu.or_else(|| inherited("target-cpu").filter(|cpu| family.cpus.contains(&cpu.as_str())));
    let features = [inherited("target-features"), options.features.clone()].into_iter().flatten().collect::<Vec<_>>();
    let cpu = cpu.as_deref().unwrap_or_else(|| (family.cpu_for_triple)(triple));
    let target = (family.create)(cpu, &features.join(","), triple).ok_or_else(|| {
        Diagnostic::error(format!("the {} target has no CPU named `{cpu}`", family.name))
            .with_help(format!("its CPUs are {}", family.cpus.join(", ")))
    })?;

    let mut notices = Vec::new();
    if !module.triple.is_empty() && (!same_family || is_other_system(&module.triple)) {
        notices.push(foreign_notice(module, family, &*target));
    } else if is_other_system(triple) {
        notices
            .push(Diagnostic::notice(format!("there is no target for {triple}, so this is for {}", target.triple())));
    }
    notices.extend(target.notice_for_triple(triple).map(Diagnostic::notice));
    let is_native = module.triple.is_empty() || same_family && !module.triple.contains("windows");
    Ok(Choice { name: family.name, target, is_native, notices })
}

fn unknown_target(name: &str) -> Diagnostic {
    let names: Vec<_> = FAMILIES.iter().map(|family| family.name).collect();
    Diagnostic::error(format!("passlens has no target for `{name}`"))
        .with_help(format!("the targets are {}", names.join(", ")))
}

/// Our targets all write ELF.
fn is_other_system(triple: &str) -> bool {
    ["apple", "darwin", "windows", "mingw", "cygwin", "win32"].iter().any(|system| triple.contains(system))
}

fn input_pointer_bits(module: &Module) -> u32 {
    let says_64 = module.triple.is_empty() || module.triple.split('-').next().is_some_and(|name| name.contains("64"));
    if module.layout.text.is_empty() && !says_64 { 32 } else { module.layout.pointer_bits(0) }
}

/// The value that every defined function gives an attribute, since one function's CPU may lack what another's has.
fn shared_attribute(module: &Module, key: &str) -> Option<String> {
    let mut values = module.definitions().map(|id| module.function(id).attrs.function.string(&module.ctx, key));
    let first = values.next()??;
    values.all(|value| value == Some(first)).then(|| String::from_utf8_lossy(first).into_owned())
}

fn foreign_notice(module: &Module, family: &Family, target: &dyn Target) -> Diagnostic {
    let notice =
        Diagnostic::notice(format!("this IR was made for {}, and is compiled for {}", module.triple, target.triple()));
    let runs = family.pointer_bits(module) == Some(input_pointer_bits(module)) && !module.layout.big_endian;
    let help = if runs {
        "its front end chose sizes, calling conventions and library names for the other machine, and they stay"
    } else {
        "the pointer width or byte order differs and is built into the IR, so the assembly is for reading, not running"
    };
    notice.with_help(help).with_code("foreign-target")
}
