//! Marks the calls that do not need the caller's frame, and turns self-recursion at the end of a function into a loop.

use passlens_ir::{Attr, Block, Body, Flags, Inst, Intrinsic, Name, Op, Position, Value};

use crate::analysis::alias::{is_memset, is_transfer};
use crate::analysis::effects::is_speculatable;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "tailcallelim",
    summary: "Turns recursion at the end of a function into a loop",
    explanation: "A call that cannot see the caller's stack is marked tail, which lets the code generator make it a \
                  jump. A function that ends by calling itself jumps back to its start instead. If one addition or \
                  multiplication follows that call, an accumulator carries it.",
    run: Run::Function(run),
    rules: || vec![MARK_TAIL, RECURSION_TO_LOOP],
};

const MARK_TAIL: Rule = Rule::new("mark-tail", "a call that cannot reach the caller's stack does not need its frame");
const RECURSION_TO_LOOP: Rule =
    Rule::new("recursion-to-loop", "return f(x) op y, in f = start again with x, and apply op y to the result");

fn run(body: &mut Body, cx: &mut PassContext) {
    if cx.function.attrs.function.string(cx.ctx, "disable-tail-calls") == Some(b"true") || frame_is_exposed(body, cx) {
        return;
    }
    let unmarked = |&inst: &Inst| {
        let data = &body[inst];
        data.op == Op::Call
            && !data.flags.intersects(Flags::TAIL | Flags::MUST_TAIL | Flags::NO_TAIL)
            && data.intrinsic().is_none()
            && data.bundles().next().is_none()
    };
    for call in body.all_insts().filter(unmarked).collect::<Vec<_>>() {
        if cx.log.fire(&MARK_TAIL, body[call].origin) {
            body.inst_mut(call).flags |= Flags::TAIL;
        }
    }
    if cx.ctx.signature(cx.module[cx.function_id].value_type).is_some_and(|signature| !signature.variadic) {
        remove_recursion(body, cx);
    }
}

/// Whether any call could come to hold an address in this function's frame.
fn frame_is_exposed(body: &Body, cx: &PassContext) -> bool {
    let in_frame = [Attr::ByVal, Attr::InAlloca, Attr::Preallocated, Attr::SwiftError];
    if cx.function.attrs.params.iter().any(|param| in_frame.iter().any(|&attr| param.has(attr))) {
        return true;
    }
    let mut work = Vec::new();
    for inst in body.all_insts() {
        let data = &body[inst];
        let reads_frame =
            matches!(data.intrinsic(), Some(Intrinsic::VaStart | Intrinsic::FrameAddress | Intrinsic::StackSave));
        if reads_frame || data.op.is_call() && cx.module.call_has(data, Attr::ReturnsTwice) {
            return true;
        }
        work.extend((data.op == Op::Alloca).then_some(inst));
    }
    while let Some(pointer) = work.pop() {
        for used in body.uses(pointer) {
            let user = &body[used.user];
            match (user.op, used.index) {
                (Op::Load, _) | (Op::Store, 1) => {}
                (Op::GetElementPtr, 0) => work.push(used.user),
                _ if user.intrinsic().is_some_and(|intrinsic| intrinsic.is_lifetime_marker()) => {}
                _ if is_memset(user) || is_transfer(user) => {}
                _ => return true,
            }
        }
    }
    false
}

/// A self-call whose result is returned, perhaps after one associative operation.
struct Recursion {
    call: Inst,
    combine: Option<Inst>,
}

fn find_recursion(body: &Body, cx: &PassContext, block: Block) -> Option<Recursion> {
    let returned = returned_value(body, block)?;
    let call = body.insts_backwards(block).skip(1).find(|&inst| !is_speculatable(cx.module, &body[inst]))?;
    let is_self_call = cx.module.direct_callee(&body[call]) == Some(cx.function_id)
        && !cx.module[cx.function_id].is_interposable()
        && body[call].bundles().next().is_none()
        && body[call].flags.contains(Flags::TAIL)
        && body[call].call().is_some_and(|info| info.conv == cx.function.conv);
    if !is_self_call {
        return None;
    }
    let Some(returned) = returned else { return Some(Recursion { call, combine: None }) };
    let result = returned.as_inst().filter(|&result| body.has_one_use(result) && body.has_one_use(call))?;
    if result == call {
        return Some(Recursion { call, combine: None });
    }
    let data = &body[result];
    let accumulates = data.op.is_int_binary() && data.op.is_commutative() && data.operands().contains(&call.into());
    (accumulates && body.block_of(result) == block).then_some(Recursion { call, combine: Some(result) })
}

/// What the function returns when `block` ends, if it does nothing else from there on.
fn returned_value(body: &Body, block: Block) -> Option<Option<Value>> {
    let last = body.terminator(block);
    let exit = body[last].as_jump();
    let ret = exit.map_or(Some(last), |exit| body.first_non_phi(exit)).filter(|&ret| body[ret].op == Op::Ret)?;
    Some(body[ret].operands().first().map(|&value| match value.as_inst() {
        Some(phi) if Some(body.block_of(phi)) == exit => body[phi].incoming_from(block).unwrap_or(value),
        _ => value,
    }))
}

fn remove_recursion(body: &mut Body, cx: &mut PassContext) {
    let mut found: Vec<Recursion> = body.blocks().filter_map(|block| find_recursion(body, cx, block)).collect();
    let operation = found.iter().find_map(|recursion| recursion.combine).map(|inst| (body[inst].op, body[inst].ty));
    found.retain(|recursion| recursion.combine.is_none_or(|inst| Some(body[inst].op) == operation.map(|(op, _)| op)));
    let entry = body.entry();
    let is_dynamic =
        |inst| body[inst].op == Op::Alloca && (body.block_of(inst) != entry || !body[inst].operand(0).is_const());
    let must_stay = |inst| is_dynamic(inst) || body[inst].flags.contains(Flags::MUST_TAIL);
    let Some(first) = found.first().map(|recursion| recursion.call).filter(|_| !body.all_insts().any(must_stay)) else {
        return;
    };
    if !cx.log.fire(&RECURSION_TO_LOOP, body[first].origin) {
        return;
    }

    let header =
        body.split_block(body.first_inst(entry).expect("a terminator"), Name::Text(cx.ctx.symbol("tailrecurse")));
    for alloca in body.insts(header).filter(|&inst| body[inst].op == Op::Alloca).collect::<Vec<_>>() {
        body.move_inst(alloca, body.end_of(entry));
    }
    let new_phi = |body: &mut Body, start: Value, name| {
        let ty = body.type_of(start);
        let phi = body.build_at(body.start_of(header), first).phi(ty, &[]);
        body.replace_all_uses(start, phi);
        body.add_pair(phi, start, entry);
        body.inst_mut(phi).name = body.derived_name(name, ".tr");
        phi
    };
    let params: Vec<Name> = body.params().iter().map(|param| param.name).collect();
    let phis: Vec<Inst> = (0..).zip(params).map(|(index, name)| new_phi(body, Value::Arg(index), name)).collect();
    let accumulator = operation.map(|(op, ty)| {
        let neutral = cx.ctx.int(ty, i64::from(op == Op::Mul) - i64::from(op == Op::And));
        (op, new_phi(body, neutral.into(), Name::Text(cx.ctx.symbol("accumulator"))))
    });

    for Recursion { call, combine } in found {
        let block = body.block_of(call);
        let last = body.terminator(body.block_of(call));
        for (index, &phi) in phis.iter().enumerate() {
            body.add_pair(phi, body[call].operand(index), block);
        }
        if let Some((_, phi)) = accumulator {
            body.add_pair(phi, combine.unwrap_or(phi), block);
            if let Some(combine) = combine {
                body.replace_all_uses(call, phi);
                // The operations now happen in the opposite order, and may wrap where they did not.
                body.inst_mut(combine).flags = Flags::empty();
            }
        }
        if let Some(exit) = body[last].as_jump() {
            body.remove_phi_edge(exit, block);
        }
        body.erase(last);
        body.build_at(Position::End(block), call).jump(header);
        body.erase(call);
    }
    if let Some((op, phi)) = accumulator {
        for ret in body.all_insts().filter(|&inst| body[inst].op == Op::Ret).collect::<Vec<_>>() {
            let value = body[ret].operand(0);
            let total = body.build_before(ret).binary(op, phi, value);
            body.set_operand(ret, 0, total);
        }
    }
}
