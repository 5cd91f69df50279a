//! Says what BPF lacks at the line that needs it, before legalisation makes something unrecognisable of it.

use passlens_ir::{Align, Body, Diagnostic, Extra, Inst, Intrinsic, Op, Type};
use passlens_opt::PassContext;

use crate::frame;

pub fn run(body: &mut Body, cx: &mut PassContext) -> Result<(), Diagnostic> {
    let most = Align::new(frame::ALIGN);
    for inst in body.all_insts().collect::<Vec<_>>() {
        if let Some((message, help)) = objection(body, inst, cx) {
            return Err(Diagnostic::error(message).at_origin(cx.ctx, body[inst].origin).with_help(help));
        }
        if let Some((ty, _)) = body[inst].allocated().filter(|&(_, align)| align > most) {
            body.inst_mut(inst).extra = Extra::Alloca { ty, align: most };
        }
    }
    Ok(())
}

fn objection(body: &Body, inst: Inst, cx: &PassContext) -> Option<(&'static str, &'static str)> {
    const FLOATS: (&str, &str) =
        ("BPF has no floating-point arithmetic", "use integers, with a fixed point if need be");
    let data = &body[inst];
    let is_float = |ty: Type| cx.ctx.scalar_float_kind(ty).is_some();
    let is_relocation = || {
        let name = cx.module.direct_callee(data).map(|callee| cx.module.name_of(callee)).unwrap_or_default();
        ["llvm.preserve.", "llvm.bpf.preserve.", "llvm.bpf.btf.type.id"].iter().any(|start| name.starts_with(start))
    };
    Some(match (data.op, data.intrinsic()) {
        (Op::FCmp | Op::FpTrunc | Op::FpExt | Op::FpToSi | Op::FpToUi | Op::SiToFp | Op::UiToFp, _) => FLOATS,
        (op, _) if op.is_float_binary() => FLOATS,
        (_, Some(Intrinsic::FAbs | Intrinsic::CopySign)) => return None,
        (_, Some(intrinsic)) if intrinsic.is_pure() && is_float(data.ty) => FLOATS,
        (Op::Alloca, _) if body.block_of(inst) != body.entry() || !data.operand(0).is_const() => (
            "BPF has no dynamic `alloca`: its stack frame is fixed",
            "give the variable a constant size, in the entry block",
        ),
        (Op::VaArg, _) | (_, Some(Intrinsic::VaStart)) => {
            ("a BPF function cannot read variable arguments", "pass a pointer to an array")
        }
        (Op::IndirectBr, _) => ("BPF has no computed jump", "use a `switch`"),
        (op, _) if op.is_pad() => ("BPF has no exceptions", "compile with `-fno-exceptions` or `-C panic=abort`"),
        (_, Some(_)) if is_relocation() => (
            "passlens does not make CO-RE relocations",
            "define BPF_NO_PRESERVE_ACCESS_INDEX before including vmlinux.h, and read fields directly",
        ),
        _ => return None,
    })
}
