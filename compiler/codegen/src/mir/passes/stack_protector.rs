//! Puts a secret between a function's arrays and its return address, and checks it before each return. Expects SSA.

use passlens_ir::{self as ir, Attr, Body, Module, Type, TypeData};

use crate::Secret;
use crate::mir::{Block, Generic, Inst, MachineFunction, Slot, SlotKind};
use crate::pipeline::{Context, Outcome};

/// Under plain `ssp`, a smaller array of bytes needs no guard, unless the function says otherwise.
const BUFFER_BYTES: u64 = 8;

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if is_wanted(cx) { protect(func, cx) } else { Ok(false) }
}

#[inline(never)] // Loads on first use.
fn protect(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    let exits: Vec<_> =
        func.layout.iter().copied().filter(|&block| func[block].terminators().iter().any(Inst::is_return)).collect();
    if exits.is_empty() {
        return Ok(false);
    }
    let Some(guard) = cx.machine().stack_guard() else {
        cx.log.declined(func.origin, || "This target has no stack protector.".into());
        return Ok(false);
    };
    let origin = func.origin;
    let size = u64::from(cx.module.layout.pointer_bits(0) / 8);
    let slot = func.frame.slots.push(Slot { kind: SlotKind::Guard, size, align: size, offset: 0 });
    let secret = Secret::of(cx.module);
    let entry = func.entry();
    let setting = guard.set(func, &secret, slot);
    let arguments = func[entry]
        .insts
        .iter()
        .take_while(|inst| inst.as_copy().is_some_and(|(_, from)| from.phys().is_some()))
        .count();
    func[entry].insts.splice(arguments..arguments, setting);
    let failure = func.add_block();
    func[failure] = Block {
        insts: vec![guard.fail(origin), Inst::new(Generic::Unreachable, [], origin)],
        is_cold: true,
        ..Block::default()
    };
    for block in exits {
        // The results are moved into their registers after the check, which needs one of its own.
        let body = &func[block].insts[..func[block].body_end()];
        let results =
            body.iter().rev().take_while(|inst| inst.as_copy().is_some_and(|(to, _)| to.phys().is_some())).count();
        let tail = func.split_block(block, body.len() - results);
        let check = guard.check(func, &secret, slot, failure);
        func[block].insts.extend(check.into_iter().chain([cx.machine().jump(tail, origin)]));
    }
    Ok(true)
}

fn is_wanted(cx: &Context) -> bool {
    let attrs = cx.attributes();
    let body = cx.body;
    let is_strong = attrs.has(Attr::SspStrong);
    if attrs.has(Attr::Naked) || !(is_strong || attrs.has(Attr::Ssp)) {
        return attrs.has(Attr::SspReq) && !attrs.has(Attr::Naked);
    }
    let given =
        attrs.string(&body.ctx, "stack-protector-buffer-size").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
    let least = (!is_strong).then(|| given.unwrap_or(BUFFER_BYTES));
    body.all_insts().any(|inst| {
        body[inst].allocated().is_some_and(|(ty, _)| {
            let is_counted = body.ctx.as_int(body[inst].operand(0)).is_none_or(|count| count.to_u64() != Some(1));
            is_counted || has_buffer(cx.module, ty, least) || (is_strong && is_address_taken(body, inst))
        })
    })
}

/// Whether `ty` holds an array of at least `least` bytes, or with no limit, any array.
fn has_buffer(module: &Module, ty: Type, least: Option<u64>) -> bool {
    let ctx = &module.ctx;
    let mut work = vec![ty];
    let mut seen = ir::HashSet::default();
    while let Some(ty) = work.pop() {
        match *ctx.type_data(ty) {
            TypeData::Array { element, len } if least.is_none_or(|least| element == Type::I8 && len >= least) => {
                return true;
            }
            TypeData::Array { element, .. } => work.push(element),
            _ if ctx.is_aggregate(ty) => {
                let members = (0..ctx.member_count(ty).unwrap_or(0)).filter_map(|index| ctx.member_type(ty, index));
                work.extend(members.filter(|&member| seen.insert(member)));
            }
            _ => {}
        }
    }
    false
}

/// Whether anything but loads and stores at fixed offsets can reach an `alloca`.
fn is_address_taken(body: &Body, alloca: ir::Inst) -> bool {
    let mut work = vec![alloca];
    while let Some(pointer) = work.pop() {
        for user in body.users(pointer) {
            let data = &body[user];
            match data.op {
                ir::Op::Load => {}
                ir::Op::Store if data.operand(0) != pointer.into() => {}
                ir::Op::GetElementPtr
                    if user != pointer && data.operands()[1..].iter().all(|index| index.is_const()) =>
                {
                    work.push(user)
                }
                _ if data.intrinsic().is_some_and(ir::Intrinsic::is_hint) => {}
                _ => return true,
            }
        }
    }
    false
}
