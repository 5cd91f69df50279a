//! Makes the IR fit for funclets. No code can run on an edge that the runtime takes, so none may have a phi.

use passlens_ir::graph::DomTree;
use passlens_ir::{Block, Body, Diagnostic, Flags, IdSet, Inst, Intrinsic, Op, Position, Value};
use passlens_opt::PassContext;
use passlens_opt::transform::cfg::invoke_to_call;
use passlens_opt::transform::dead::erase_unreachable_blocks;

use super::Personality;

#[inline(never)]
pub fn prepare(body: &mut Body, cx: &mut PassContext) -> Result<(), Diagnostic> {
    keep_shared_locals_alive(body, cx);
    let is_funclet_pad = |inst: Inst| body[inst].op.is_pad() && body[inst].op != Op::LandingPad;
    if !body.blocks().filter_map(|block| body.first_non_phi(block)).any(is_funclet_pad) {
        return Ok(());
    }
    let personality = cx.function.personality.and_then(|routine| cx.ctx.as_global(routine));
    if personality.and_then(|routine| Personality::named(cx.module, routine)) == Some(Personality::Cxx) {
        end_program_in_cleanups(body);
    }
    erase_unreachable_blocks(body);
    for end in body.blocks().map(|block| body.terminator(block)).collect::<Vec<_>>() {
        if body[end].op == Op::CatchRet {
            body.split_edge(end, 0);
        }
    }
    demote_phis(body, cx);
    Ok(())
}

/// The runtime writes a caught object, and runs a filter, before any cleanup. So their slots are shared with nothing.
fn keep_shared_locals_alive(body: &mut Body, cx: &PassContext) {
    let shares = |&inst: &Inst| {
        let callee = || cx.module.direct_callee(&body[inst]).filter(|_| body[inst].intrinsic().is_some());
        body[inst].op == Op::CatchPad || callee().is_some_and(|id| cx.module.name_of(id) == "llvm.localescape")
    };
    let operands = body.all_insts().filter(shares).flat_map(|inst| body[inst].operands());
    let locals = operands.filter(|&&operand| body.def_if(operand, Op::Alloca).is_some());
    let is_marker = |&user: &Inst| body[user].intrinsic().is_some_and(Intrinsic::is_lifetime_marker);
    let markers: Vec<Inst> = locals.flat_map(|&local| body.users(local)).filter(is_marker).collect();
    markers.into_iter().for_each(|marker| body.erase(marker));
}

/// If an exception leaves a cleanup, the C++ runtime ends the program, whatever the call says.
fn end_program_in_cleanups(body: &mut Body) {
    let is_cleanup = |value: Value| body.def_if(value, Op::CleanupPad).is_some();
    let is_hopeless = |&end: &Inst| {
        let data = &body[end];
        let tries = || body[body.terminator(data.blocks()[1])].op == Op::CatchSwitch;
        let tries_inside = || tries() && is_cleanup(body[body.terminator(data.blocks()[1])].operand(0));
        data.op == Op::Invoke
            && data.bundles().flat_map(|(_, values)| values).any(|&pad| is_cleanup(pad))
            && !tries_inside()
    };
    let invokes: Vec<Inst> = body.blocks().map(|block| body.terminator(block)).filter(is_hopeless).collect();
    invokes.into_iter().for_each(|invoke| invoke_to_call(body, invoke));
}

/// A phi of a pad, whose value now arrives in memory.
struct Demoted {
    phi: Inst,
    slot: Value,
    /// The pads that have code and where the value arrives.
    entries: Vec<Block>,
}

fn demote_phis(body: &mut Body, cx: &PassContext) {
    let phis: Vec<Inst> = body.blocks().filter(|&block| body.is_pad(block)).flat_map(|pad| body.phis(pad)).collect();
    if phis.is_empty() {
        return;
    }
    let dominators = DomTree::new(&*body);
    // An input that comes through a `catchswitch` is read off its phis, so all stores are made before any phi goes.
    let demoted: Vec<Demoted> = phis.iter().map(|&phi| store_inputs(body, cx, &dominators, phi)).collect();
    demoted.iter().for_each(|demoted| load_for_users(body, cx, &dominators, demoted));
    phis.into_iter().for_each(|phi| body.erase(phi));
}

fn new_slot(body: &mut Body, cx: &PassContext, phi: Inst) -> Value {
    let ty = body[phi].ty;
    let start = body.start_of(body.entry());
    let slot = body.build_at(start, phi).alloca(ty, cx.layout.abi_align(ty), cx.layout.alloca_space);
    body.inst_mut(slot).name = body.derived_name(body[phi].name, ".slot");
    slot.into()
}

fn store_inputs(body: &mut Body, cx: &PassContext, dominators: &DomTree<Block>, phi: Inst) -> Demoted {
    let home = body.block_of(phi);
    let mut inputs: Vec<(Block, Value)> = body[phi].incoming().collect();
    let mut entries = Vec::new();
    let mut seen = IdSet::default();
    let mut next = Some(home);
    while let Some(pad) = next.take().filter(|&pad| seen.insert(pad)) {
        let end = &body[body.terminator(pad)];
        if end.op != Op::CatchSwitch {
            entries.push(pad);
            break;
        }
        let (handlers, outer) =
            end.blocks().split_at(end.blocks().len() - usize::from(end.flags.contains(Flags::UNWINDS_TO_BLOCK)));
        entries.extend(handlers);
        // The value may be needed in the next pad, and whoever else unwinds there must leave it in the slot too.
        next = outer.first().copied().filter(|&outer| dominators.dominates(home, outer));
        let others = next.iter().flat_map(|&outer| body.predecessors(outer)).filter(|&&from| from != pad);
        inputs.extend(others.map(|&from| (from, phi.into())));
    }
    let slot = new_slot(body, cx, phi);
    let align = cx.layout.abi_align(body[phi].ty);
    let mut stored = IdSet::default();
    while let Some((from, value)) = inputs.pop() {
        if !stored.insert(from) || cx.ctx.is_undef_or_poison(value) {
            continue;
        }
        let end = body.terminator(from);
        if body[end].op != Op::CatchSwitch {
            body.build_at(Position::Before(end), phi).store(value, slot, align);
        } else if let Some(inner) = value.as_inst().filter(|&inner| body.block_of(inner) == from) {
            inputs.extend(body[inner].incoming());
        } else {
            inputs.extend(body.predecessors(from).iter().map(|&earlier| (earlier, value)));
        }
    }
    Demoted { phi, slot, entries }
}

fn load_for_users(body: &mut Body, cx: &PassContext, dominators: &DomTree<Block>, demoted: &Demoted) {
    let Demoted { phi, slot, ref entries } = *demoted;
    let ty = body[phi].ty;
    let align = cx.layout.abi_align(ty);
    let load = |&entry: &Block| {
        let start = body.after_phis(entry)?;
        Some((entry, body.build_at(start, phi).load(ty, slot, align)))
    };
    let loads: Vec<(Block, Inst)> = entries.iter().filter_map(load).collect();
    // Where the paths from several pads have joined, a later call may already have overwritten the first slot.
    let mut held = None;
    for used in body.uses(phi).to_vec() {
        let is_phi = body[used.user].op == Op::Phi;
        if is_phi && body.is_pad(body.block_of(used.user)) {
            continue;
        }
        let block = body.use_block(used);
        let value = match loads.iter().find(|&&(entry, _)| dominators.dominates(entry, block)) {
            Some(&(_, load)) => load,
            None => {
                let held = *held.get_or_insert_with(|| new_slot(body, cx, phi));
                let position = if is_phi { body.end_of(block) } else { Position::Before(used.user) };
                body.build_at(position, phi).load(ty, held, align)
            }
        };
        body.set_operand(used.user, used.index as usize, value);
    }
    for (_, load) in loads {
        match held {
            Some(held) => _ = body.build_at(body.after(load), phi).store(load, held, align),
            None if body.is_unused(load) => body.erase(load),
            None => {}
        }
    }
}
