//! Branch protection: signed return addresses, marked targets of indirect branches, and the note that tells the linker.

use passlens_codegen::emit::Writer;
use passlens_codegen::mir::{Form, Generic, Inst, MachineFunction, Operand};
use passlens_codegen::pipeline::{Context, Outcome, Run};
use passlens_codegen::{Stage, inst};
use passlens_ir::{Attr, Diagnostic, GlobalId, IdSet, Module, Origin};

use crate::instructions::Frame;

const CALL_TARGET: i64 = 0;
const JUMP_TARGET: i64 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signing {
    Never,
    IfSaved,
    Always,
}

pub struct Protection {
    signing: Signing,
    has_b_key: bool,
    pub marks_targets: bool,
}

impl Protection {
    pub fn of(module: &Module, function: GlobalId) -> Self {
        let attribute = |name| module.function(function).attrs.function.string(&module.ctx, name);
        // A flag of 1 stands for the attributes of all functions. Later compilers write 2, and the attributes.
        let flag = |name| module.flag_number(name) == Some(1);
        let signing = match attribute("sign-return-address") {
            Some(b"all") => Signing::Always,
            Some(b"non-leaf") => Signing::IfSaved,
            None if flag("sign-return-address") && flag("sign-return-address-all") => Signing::Always,
            None if flag("sign-return-address") => Signing::IfSaved,
            _ => Signing::Never,
        };
        let key = attribute("sign-return-address-key");
        let marks = attribute("branch-target-enforcement");
        Self {
            signing,
            has_b_key: key.map_or_else(|| flag("sign-return-address-with-bkey"), |key| key == b"b_key"),
            marks_targets: marks.map_or_else(|| flag("branch-target-enforcement"), |value| value != b"false"),
        }
    }

    /// The signature covers the stack pointer, so it is made before the prologue and checked after the epilogue.
    pub fn sign_return_address(
        &self,
        func: &mut MachineFunction,
        cx: &Context,
        is_saved: bool,
    ) -> Result<(), Diagnostic> {
        let is_always = self.signing == Signing::Always;
        if !(is_always || self.signing == Signing::IfSaved && is_saved) || cx.attributes().has(Attr::Naked) {
            return Ok(());
        }
        if func.frame.headroom != 0 {
            let message = "a function with a signed return address cannot make a tail call that needs more stack";
            return Err(cx.error(func.origin, message));
        }
        let key = i64::from(self.has_b_key);
        func.rewrite_insts(|_, inst, out| {
            let [sign, check] = [Frame::SignReturn, Frame::AuthenticateReturn].map(|op| inst!(inst.origin, op, key));
            match Generic::of(inst.opcode) {
                Some(Generic::Prologue) if !is_always => out.extend([sign, inst]),
                Some(Generic::Epilogue) if !is_always => out.extend([inst, check]),
                _ if is_always && inst.is_return() => out.extend([check, inst]),
                _ => out.push(inst),
            }
        });
        let (entry, origin) = (func.entry(), func.origin);
        let names_key = self.has_b_key && cx.needs_unwind_info();
        let directive = names_key.then(|| Inst::directive(".cfi_b_key_frame", Origin::NONE));
        let first = directive.into_iter().chain(is_always.then(|| inst!(origin, Frame::SignReturn, key)));
        func[entry].insts.splice(..0, first);
        Ok(())
    }
}

pub const BRANCH_TARGETS: Stage = Stage::new(
    "aarch64-branch-targets",
    "Marks where indirect branches may land",
    "With branch target identification, an indirect call or jump faults unless it lands on a `bti`. If the function \
     asks for that, one goes at its entry, its landing pads and each block that a table or an address leads to.",
    Run::Machine(mark_targets),
)
.on(Form::Allocated);

fn mark_targets(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if !Protection::of(cx.module, cx.function).marks_targets {
        return Ok(false);
    }
    let origin = func.origin;
    let mark = |kind| inst!(origin, Frame::BranchTarget, kind);
    let mut cases = IdSet::default();
    for operand in func.insts().flat_map(|inst| &inst.operands) {
        if let Operand::JumpTable(table) = *operand {
            cases.extend(func.jump_tables[table].iter().copied());
        }
    }
    // `longjmp` comes back by a jump.
    if func.calls_returns_twice {
        func.rewrite_insts(|_, inst, out| {
            let may_return_twice = inst.is_call() && !inst.is_return();
            out.push(inst);
            out.extend(may_return_twice.then(|| mark(JUMP_TARGET)));
        });
    }
    let entry = func.entry();
    for &id in &func.layout {
        let block = &mut func.blocks[id];
        // Signing the return address serves as a mark for calls.
        let first = block.insts.iter().find(|inst| !inst.is(Generic::Directive));
        if id == entry && !first.is_some_and(|first| first.is(Frame::SignReturn)) {
            block.insts.insert(0, mark(CALL_TARGET));
        } else if cases.contains(id) || block.address_of.is_some() || block.is_landing_pad() {
            block.insts.insert(block.body_start(), mark(JUMP_TARGET));
        }
    }
    Ok(true)
}

/// An ELF program is protected only if every one of its object files says that it can be.
pub fn write_properties(out: &mut Writer) {
    let flags = ["branch-target-enforcement", "sign-return-address", "guarded-control-stack"];
    let is_set = |flag| out.module.flag_number(flag).is_some_and(|value| value != 0);
    let features: u32 = (0..).zip(flags).map(|(bit, flag)| u32::from(is_set(flag)) << bit).sum();
    if features != 0 {
        out.push("\t.section .note.gnu.property,\"a\",@note\n\t.p2align 3\n\t.word 4, 16, 5\n\t.asciz \"GNU\"\n");
        writeln!(out, "\t.word 0xc0000000, 4, {features}, 0\n\t.text");
    }
}
