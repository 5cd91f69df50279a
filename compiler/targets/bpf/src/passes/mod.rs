//! BPF's own stages.

mod check;
mod context;
mod finish;
mod selects;
mod zero_extensions;

use passlens_codegen::Stage;
use passlens_codegen::pipeline::{Hook, Run};

pub fn stages(hook: Hook) -> &'static [Stage] {
    match hook {
        Hook::EarlyIr => EARLY,
        Hook::BeforeSelection => BEFORE_SELECTION,
        Hook::AfterSelection => AFTER_SELECTION,
        Hook::BeforePrinting => LAST,
        _ => &[],
    }
}

const EARLY: &[Stage] = &[Stage::new(
    "bpf-check-ir",
    "Refuses what BPF cannot do",
    "BPF has no floating point, no stack that grows, no exceptions and no computed jumps. Each gets a message at its \
     line here. The stack is aligned to 8 bytes, so no variable may count on more.",
    Run::Ir(check::run),
)];

const BEFORE_SELECTION: &[Stage] = &[Stage::new(
    "bpf-pin-context",
    "Keeps accesses to the context as they are written",
    "A program's context is no real struct: the verifier replaces each access to one of its fields by other code, and \
     rejects any that it does not recognise. Such accesses are marked volatile, so that no later stage merges, narrows \
     or widens them.",
    Run::Ir(context::run),
)
.with_rules(|| vec![context::PIN])];

const AFTER_SELECTION: &[Stage] = &[
    Stage::new(
        "bpf-expand-selects",
        "Turns selects into branches",
        "BPF has no conditional move, and no instruction that gives a comparison's result as a number. Each becomes a \
         branch and a phi, and neighbours with the same condition share the branch.",
        Run::Machine(selects::run),
    ),
    Stage::new(
        "bpf-mi-zext-elim",
        "Drops zero extensions that have happened already",
        "A 32-bit operation clears the upper half of its register. Extending its result again wastes an instruction, and \
         would turn a packet pointer that was loaded as 32 bits into a mere number for the verifier.",
        Run::Machine(zero_extensions::run),
    )
    .with_rules(|| vec![zero_extensions::ALREADY_EXTENDED]),
];

const LAST: &[Stage] = &[Stage::new(
    "bpf-pre-emit",
    "Writes every register that may be read, and checks the jumps",
    "The verifier rejects a read of a register that was never written, even if the value does not matter, so undefined \
     values become zero. A jump reaches 32,767 instruction slots either way.",
    Run::Machine(finish::run),
)];
