//! Turns an access through a phi or select of addresses into a choice between accesses.

use passlens_ir::{Block, Body, Extra, Flags, HashMap, Inst, InstData, Op, Position, Type, Value};

use crate::analysis::alias::Size;
use crate::analysis::dereferenceable::{can_load_before, known_alignment};
use crate::analysis::effects::{always_continues, may_write};
use crate::analysis::gep::Gep;
use crate::transform::cfg::merge_values;
use crate::transform::dead::erase_dead;
use crate::transform::merge::drop_guarantees;
use crate::{Parameter, PassContext, Rule};

pub const RULES: &[Rule] = &[NO_CHOICE, SPLIT_INDEX, LOAD_BOTH, BRANCH, LOAD_IN_PREDECESSORS];

const NO_CHOICE: Rule = Rule::new("no-choice", "a phi or select that can give only one address is that address");
const SPLIT_INDEX: Rule = Rule::new("choice-of-indices", "&p[c ? 1 : 2] = c ? &p[1] : &p[2]");
const LOAD_BOTH: Rule = Rule::new("load-both", "*(c ? p : q) = c ? *p : *q, when both can be loaded");
const BRANCH: Rule = Rule::new("branch-on-select", "an access of *(c ? p : q) is a branch to one of *p or *q");
const LOAD_IN_PREDECESSORS: Rule = Rule::new("load-in-predecessors", "*phi(p, q) = phi(*p, *q)");

/// The only variable index of a `getelementptr`, if it is a select or phi of constants.
pub fn chosen_index(body: &Body, gep: Inst) -> Option<usize> {
    let mut variable = body[gep].operands().iter().enumerate().skip(1).filter(|(_, index)| !index.is_const());
    let (position, &index) = variable.next().filter(|_| variable.next().is_none())?;
    let choice = body.def(index)?;
    let base_is_fixed = body.def_if(body[gep].operand(0), Op::Alloca).is_some();
    let options = match choice.op {
        Op::Select => &choice.operands()[1..],
        Op::Phi if base_is_fixed && choice.blocks().iter().all(|&from| has_room(body, from)) => choice.operands(),
        _ => return None,
    };
    options.iter().all(|&option| body.ctx.as_int(option).is_some()).then_some(position)
}

/// Whether an instruction at the end of the block comes after all that the block does.
fn has_room(body: &Body, block: Block) -> bool {
    matches!(body[body.terminator(block)].op, Op::Br | Op::Switch | Op::IndirectBr)
}

pub fn resolve(body: &mut Body, cx: &mut PassContext, choice: Inst) {
    if !body.contains(choice) {
        return;
    }
    if body[choice].op == Op::GetElementPtr {
        return split_index(body, cx, choice);
    }
    if let Some(only) = only_option(body, choice) {
        if cx.log.fire(&NO_CHOICE, body[choice].origin) {
            body.replace(choice, only);
        }
        return;
    }
    let Some(accesses) = accesses_through(body, cx, choice) else { return };
    if body[choice].op == Op::Select {
        resolve_select(body, cx, choice, &accesses);
    } else if accesses.iter().all(|&(load, offset)| can_load_in_predecessors(body, cx, choice, load, offset))
        && cx.log.fire(&LOAD_IN_PREDECESSORS, body[choice].origin)
    {
        accesses.iter().for_each(|&(load, offset)| load_in_predecessors(body, cx, choice, load, offset));
    }
    let users: Vec<Inst> = body.users(choice).filter(|&user| body[user].op == Op::GetElementPtr).collect();
    erase_dead(cx.module, body, [choice].into_iter().chain(users));
}

fn only_option(body: &Body, choice: Inst) -> Option<Value> {
    match (body[choice].op, body[choice].operands()) {
        (Op::Select, &[Value::TRUE, only, _] | &[Value::FALSE, _, only]) => Some(only),
        (Op::Select, &[_, first, second]) => (first == second).then_some(first),
        (_, options) => {
            let mut others = options.iter().copied().filter(|&option| option != choice.into());
            others.next().filter(|&first| others.all(|other| other == first))
        }
    }
    .filter(|&only| only != choice.into())
}

fn split_index(body: &mut Body, cx: &mut PassContext, gep: Inst) {
    let Some(position) = chosen_index(body, gep).filter(|_| cx.log.fire(&SPLIT_INDEX, body[gep].origin)) else {
        return;
    };
    let index = body[gep].operand(position);
    let choice = body.def(index).expect("a phi or select").clone();
    let with_index = |body: &mut Body, at: Position, constant: Value| {
        let data = body[gep].mapped(|operand| if operand == index { constant } else { operand }, |block| block);
        Value::from(body.insert(at, data))
    };
    let chosen = if choice.op == Op::Select {
        let [if_true, if_false] = [1, 2].map(|arm| with_index(body, Position::Before(gep), choice.operand(arm)));
        body.build_before(gep).select(choice.operand(0), if_true, if_false)
    } else {
        // The addresses are constant offsets from a slot, so they can stand right after it.
        let slot = body[gep].operand(0).as_inst().expect("a slot");
        let mut made = HashMap::default();
        let mut address = |option| *made.entry(option).or_insert_with(|| with_index(body, body.after(slot), option));
        let incoming: Vec<_> = choice.incoming().map(|(from, option)| (from, address(option))).collect();
        merge_values(body, body.block_of(index.as_inst().expect("a phi")), &incoming, gep)
    };
    body.replace(gep, chosen);
    erase_dead(cx.module, body, index.as_inst());
}

/// The loads and stores through `choice`, each with its constant offset, if it has no other use.
fn accesses_through(body: &Body, cx: &PassContext, choice: Inst) -> Option<Vec<(Inst, i64)>> {
    let mut accesses = Vec::new();
    let mut work = vec![(choice, 0i64)];
    while let Some((pointer, offset)) = work.pop() {
        for used in body.uses(pointer) {
            let data = &body[used.user];
            match data.op {
                Op::Load if data.is_simple_access() => accesses.push((used.user, offset)),
                Op::Store if data.is_simple_access() && used.index == 1 => accesses.push((used.user, offset)),
                _ => {
                    let gep = Gep::of(cx.module, body, used.user.into())?;
                    if !gep.scaled.is_empty() || data.ty != body[choice].ty {
                        return None;
                    }
                    work.push((used.user, offset.wrapping_add(gep.offset)));
                }
            }
        }
    }
    Some(accesses)
}

/// A copy of `access` that goes through `pointer + offset`.
fn copy_access(body: &mut Body, cx: &PassContext, access: Inst, at: Position, pointer: Value, offset: i64) -> Inst {
    let data: InstData = body[access].clone();
    let operand = usize::from(data.op == Op::Store);
    let index = cx.ctx.int(cx.layout.index_type(body.type_of(pointer)), offset);
    let b = &mut body.build_at(at, access);
    let address = b.ptr_add(Flags::empty(), pointer, index);
    let copy = b.insert(data);
    body.set_operand(copy, operand, address);
    copy
}

/// Whether the bytes that `load` would read at `pointer + offset` are there, aligned or not.
fn can_load(body: &Body, cx: &PassContext, load: Inst, (pointer, offset): (Value, i64), at: Inst) -> bool {
    let Some(end) = u64::try_from(offset).ok().filter(|_| body[load].op == Op::Load) else { return false };
    let Some(bytes) = Size::of_type(cx.module, body[load].ty).exact() else { return false };
    let extent = cx.ctx.array_type(Type::I8, end.saturating_add(bytes));
    can_load_before(cx.module, cx.function, body, (extent, pointer, Default::default()), at)
}

/// Keeps a load that may now run in vain from being undefined.
fn weaken(body: &mut Body, cx: &PassContext, load: Inst) {
    let known = known_alignment(cx.module, cx.function, body, body[load].operand(0));
    drop_guarantees(body, load);
    if let Extra::Access(access) = &mut body.inst_mut(load).extra {
        access.align = access.align.min(known);
    }
}

fn resolve_select(body: &mut Body, cx: &mut PassContext, select: Inst, accesses: &[(Inst, i64)]) {
    let is_safe = |body: &Body, cx: &PassContext, (load, offset): (Inst, i64)| {
        [1, 2].into_iter().all(|arm| can_load(body, cx, load, (body[select].operand(arm), offset), load))
    };
    let may_branch = !cx.settings.has(Parameter::PreserveCfg);
    if !may_branch && !accesses.iter().all(|&access| is_safe(body, cx, access)) {
        return;
    }
    for &(access, offset) in accesses {
        let condition = body[select].operand(0);
        let arms = [1, 2].map(|arm| body[select].operand(arm));
        let is_safe = is_safe(body, cx, (access, offset));
        if is_safe && cx.log.fire(&LOAD_BOTH, body[access].origin) {
            let loads = arms.map(|arm| copy_access(body, cx, access, Position::Before(access), arm, offset));
            loads.iter().for_each(|&load| weaken(body, cx, load));
            let chosen = body.build_before(access).select(condition, loads[0], loads[1]);
            body.replace(access, chosen);
        } else if !is_safe && may_branch && cx.log.fire(&BRANCH, body[access].origin) {
            branch_to_access(body, cx, access, condition, arms, offset);
        }
    }
}

fn branch_to_access(body: &mut Body, cx: &PassContext, access: Inst, condition: Value, arms: [Value; 2], offset: i64) {
    let head = body.block_of(access);
    let name = |body: &Body, suffix| body.derived_name(body.block_name(head), suffix);
    let tail = body.split_block(access, name(body, ".join"));
    let incoming = [(arms[1], ".else"), (arms[0], ".then")].map(|(arm, suffix)| {
        let block = body.add_block_after(head, name(body, suffix));
        let copy = copy_access(body, cx, access, Position::End(block), arm, offset);
        body.append_jump(block, tail, body[access].origin);
        (block, Value::from(copy))
    });
    let branch = InstData::new(Op::Br, Type::VOID, &[condition]);
    body.rewrite(body.terminator(head), branch.with_blocks(&[incoming[1].0, incoming[0].0]));
    if body[access].op == Op::Load {
        let merged = merge_values(body, tail, &incoming, access);
        body.replace_all_uses(access, merged);
    }
    body.erase(access);
}

fn can_load_in_predecessors(body: &Body, cx: &PassContext, phi: Inst, load: Inst, offset: i64) -> bool {
    const MAX_DISTANCE: usize = 128;
    let block = body.block_of(phi);
    if body[load].op != Op::Load || body.block_of(load) != block {
        return false;
    }
    let before = || body.insts(block).take_while(|&inst| inst != load).map(|inst| &body[inst]);
    if before().nth(MAX_DISTANCE).is_some() || before().any(|data| may_write(cx.module, data)) {
        return false;
    }
    let always_runs = before().all(|data| always_continues(cx.module, data));
    body[phi].incoming().all(|(from, pointer)| {
        let is_certain = always_runs && body.successors(from).iter().all(|&to| to == block);
        has_room(body, from) && (is_certain || can_load(body, cx, load, (pointer, offset), body.terminator(from)))
    })
}

fn load_in_predecessors(body: &mut Body, cx: &PassContext, phi: Inst, load: Inst, offset: i64) {
    let mut loads = HashMap::default();
    let mut incoming: Vec<(Block, Value)> = body[phi].incoming().collect();
    for (from, value) in &mut incoming {
        *value = *loads.entry(*from).or_insert_with(|| {
            let copy = copy_access(body, cx, load, body.end_of(*from), *value, offset);
            weaken(body, cx, copy);
            copy.into()
        });
    }
    let merged = merge_values(body, body.block_of(phi), &incoming, load);
    body.replace(load, merged);
}
