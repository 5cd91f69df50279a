//! Hubs: blocks that several edges are sent through, and that send each lane on to where its edge led.

use passlens_ir::{
    Block, Body, HashMap, IdSet, IndexMap, IndexSet, Inst, InstData, IntPredicate, Name, Op, Position, Type, Value,
};

pub type Edge = (Block, Block);

/// From this many edges on, they are treated in ways whose cost does not grow with the square of their number.
pub const MANY: usize = 32;

/// One phi of a hub: what it is for each source, and the phis of targets that it feeds.
struct Carrier {
    values: HashMap<Block, Value>,
    phis: Vec<Inst>,
}

/// With more than two targets, a hub switches on the number of the target.
fn number(body: &Body, target: Block) -> Value {
    body.ctx.int(Type::I32, target.0.into()).into()
}

/// Ends `block` so that it goes to the one of `targets` that `selector` picks.
fn dispatch(body: &mut Body, block: Block, model: Inst, selector: Value, targets: &[Block]) {
    let cases: Vec<Value> = targets[1..].iter().map(|&target| number(body, target)).collect();
    let mut build = body.build_at(Position::End(block), model);
    match *targets {
        [only] => build.jump(only),
        [first, second] if build.body.type_of(selector) == Type::I1 => build.branch(selector, first, second),
        _ => build
            .insert(InstData::new(Op::Switch, Type::VOID, &[&[selector], &cases[..]].concat()).with_blocks(targets)),
    };
}

/// Sends `edges` through a new hub. If one leaves a switch, so must all the others of that switch but one.
pub fn route(body: &mut Body, edges: &[Edge], name: &str) -> Block {
    let targets: IndexSet<Block> = edges.iter().map(|edge| edge.1).collect();
    let targets: Vec<Block> = targets.into_iter().collect();
    let mut sources: IndexMap<Block, Vec<Block>> = IndexMap::default();
    edges.iter().for_each(|&(from, to)| sources.entry(from).or_default().push(to));
    let hub = body.add_block(Name::Text(body.ctx.symbol(name)));
    let model = body.terminator(edges[0].0);
    let choices: Vec<(Block, Value)> =
        sources.iter().map(|(&from, routed)| (from, choice(body, from, routed, &targets))).collect();
    let selector = merge(body, hub, model, &choices);
    let mut carriers: Vec<Carrier> = Vec::new();
    for phi in targets.iter().flat_map(|&target| body.phis(target)).collect::<Vec<_>>() {
        let mut values: HashMap<Block, Value> = HashMap::default();
        for index in (0..body[phi].blocks().len()).rev() {
            let from = body[phi].blocks()[index];
            if sources.get(&from).is_some_and(|routed| routed.contains(&body.block_of(phi))) {
                values.insert(from, body[phi].operand(index));
                body.remove_pair(phi, index);
            }
        }
        // A lane is bound for one target, so one phi can carry values for several.
        let has_room = |carrier: &&mut Carrier| {
            body[carrier.phis[0]].ty == body[phi].ty && values.keys().all(|from| !carrier.values.contains_key(from))
        };
        match carriers.iter_mut().take_while(|_| targets.len() > MANY).find(has_room) {
            Some(carrier) => {
                carrier.values.extend(values);
                carrier.phis.push(phi);
            }
            None => carriers.push(Carrier { values, phis: vec![phi] }),
        }
    }
    for Carrier { values, phis } in carriers {
        let poison = body.ctx.poison(body[phis[0]].ty).into();
        let incoming: Vec<_> =
            sources.keys().map(|from| (*from, values.get(from).copied().unwrap_or(poison))).collect();
        let value = merge(body, hub, phis[0], &incoming);
        phis.into_iter().for_each(|phi| body.add_pair(phi, value, hub));
    }
    dispatch(body, hub, model, selector, &targets);
    sources.iter().for_each(|(&from, routed)| redirect(body, from, routed, hub));
    hub
}

fn merge(body: &mut Body, hub: Block, model: Inst, incoming: &[(Block, Value)]) -> Value {
    let first = incoming[0].1;
    if incoming.iter().all(|&(_, value)| value == first) {
        return first;
    }
    let ty = body.type_of(first);
    let name = body.derived_name(body[model].name, ".flow");
    let phi = body.build_at(Position::End(hub), model).phi(ty, incoming);
    body.inst_mut(phi).name = name;
    phi.into()
}

/// The selector for the lanes that leave `from` for one of `routed`.
fn choice(body: &mut Body, from: Block, routed: &[Block], targets: &[Block]) -> Value {
    let end = body.terminator(from);
    let selector = |body: &Body, to: Block| match targets.len() {
        ..=2 if to == targets[0] => Value::TRUE,
        ..=2 => Value::FALSE,
        _ => number(body, to),
    };
    if let [only] = *routed {
        return selector(body, only);
    }
    let condition = body[end].operand(0);
    let first = number(body, targets[0]);
    match (body[end].op, [0, 1].map(|index| selector(body, body[end].blocks()[index]))) {
        (Op::Switch, _) if targets.len() == 2 => body.build_before(end).icmp(IntPredicate::Eq, condition, first),
        (Op::Switch, _) | (_, [Value::TRUE, _]) => condition,
        (_, [Value::FALSE, _]) => body.build_before(end).not(condition),
        (_, [if_true, if_false]) => body.build_before(end).select(condition, if_true, if_false),
    }
}

/// Leaves the phis alone.
fn redirect(body: &mut Body, from: Block, routed: &[Block], hub: Block) {
    let (end, routed): (_, IdSet<Block>) = (body.terminator(from), routed.iter().copied().collect());
    match body[end].blocks().iter().copied().find(|&to| !routed.contains(to)) {
        None => {
            body.build_before(end).jump(hub);
        }
        Some(kept) if body[end].op == Op::Switch => {
            let selector = body[end].operand(0);
            let wanted = number(body, kept);
            let mut build = body.build_before(end);
            let is_kept = build.icmp(IntPredicate::Eq, selector, wanted);
            build.branch(is_kept, kept, hub);
        }
        Some(kept) => return body.set_block(end, usize::from(body[end].blocks()[0] == kept), hub),
    }
    body.erase(end);
}

/// Turns the switch of a hub into a chain of branches, which tests for the targets in their order.
pub fn make_chain(body: &mut Body, hub: Block) {
    let end = body.terminator(hub);
    if body[end].op != Op::Switch {
        return;
    }
    let selector = body[end].operand(0);
    let targets = body[end].blocks().to_vec();
    let mut block = hub;
    for (position, &target) in targets.iter().enumerate() {
        body.rename_phi_edges(target, hub, block);
        let Some(&following) = targets.get(position + 1) else { break };
        let is_last = position + 2 == targets.len();
        let rest = if is_last { following } else { body.add_block(body.block_name(hub)) };
        let wanted = number(body, target);
        let mut build = body.build_at(Position::End(block), end);
        let is_wanted = build.icmp(IntPredicate::Eq, selector, wanted);
        build.branch(is_wanted, target, rest);
        block = if is_last { block } else { rest };
    }
    body.erase(end);
}
