//! Gives each suspend a block for each way on from it, and turns the awaits before it into calls.

use passlens_ir::{Block, Body, CallConv, IdSet, Inst, InstData, Module, Name, Op, Position, Type, Value};

use super::Obstacle;
use super::shape::{MALFORMED, split_after};
use crate::passes::coro::calls::{self, Coro, Part};
use crate::transform::cfg::{copy_phi_edge, target_for};

/// What `coro.suspend` gives when the coroutine returns, is resumed, and is destroyed.
const OUTCOMES: [(i64, &str); 3] = [(-1, "suspend"), (0, "resume"), (1, "destroy")];

pub struct Point {
    /// A switch on its result follows, and leads to three blocks that nothing else does.
    pub suspend: Inst,
    /// From here on, other code may resume or destroy the coroutine.
    pub save: Inst,
    pub is_final: bool,
    pub suspended: Block,
    resumed: Block,
    destroyed: Block,
    /// The call in `suspended` that resumes another coroutine.
    pub transfer: Option<Inst>,
}

impl Point {
    /// Where a part goes on from here, if it may be called.
    pub fn entry(&self, part: Part) -> Option<Block> {
        if part == Part::Resume { (!self.is_final).then_some(self.resumed) } else { Some(self.destroyed) }
    }
}

pub fn isolate_all(module: &Module, body: &mut Body, found: &[(Inst, Coro)]) -> Result<Vec<Point>, Obstacle> {
    let mut points = Vec::new();
    let mut taken = IdSet::default();
    for &(suspend, _) in found.iter().filter(|&&(_, kind)| kind == Coro::Suspend) {
        let save = body[suspend].operand(0).as_inst();
        if save.is_some_and(|save| calls::kind(module, body, save) != Some(Coro::Save) || !taken.insert(save)) {
            return Err(Obstacle::new(body, suspend, "a suspend has no `llvm.coro.save` of its own", MALFORMED));
        }
        body.set_operand(suspend, 0, module.ctx.zero(Type::TOKEN));
        let awaited = awaited_handle(module, body, suspend);
        let [suspended, resumed, destroyed] = isolate(body, suspend, points.len());
        let transfer = awaited.map(|awaited| {
            taken.insert(awaited);
            call_wrapper(module, body, awaited, Type::PTR);
            let mut b = body.build_at(body.end_of(suspended), awaited);
            let resume = calls::ask_for_part(&mut b, module, awaited.into(), Part::Resume);
            b.insert(calls::call_of(module, resume, CallConv::FAST, Type::VOID, &[awaited.into()]))
        });
        let is_final = body[suspend].operand(1) == Value::TRUE;
        points.push(Point {
            suspend,
            save: save.unwrap_or(suspend),
            is_final,
            suspended,
            resumed,
            destroyed,
            transfer,
        });
    }
    for &(inst, kind) in found {
        match kind {
            Coro::AwaitVoid | Coro::AwaitBool => call_wrapper(module, body, inst, body[inst].ty),
            Coro::AwaitHandle if !taken.contains(inst) => {
                let reason = "no suspend comes straight after `llvm.coro.await.suspend.handle`";
                return Err(Obstacle::new(body, inst, reason, MALFORMED));
            }
            _ => {}
        }
    }
    Ok(points)
}

/// The `coro.await.suspend.handle` that leads straight to the suspend.
fn awaited_handle(module: &Module, body: &Body, suspend: Inst) -> Option<Inst> {
    const MAX_DISTANCE: usize = 64;
    let before = |&inst: &Inst| {
        body.previous(inst).or_else(|| {
            let block = body.block_of(inst);
            let last = body.terminator(body.single_predecessor(block)?);
            let goes_on = body[last].as_jump().is_some() || body[last].op == Op::Invoke && !body.is_pad(block);
            goes_on.then_some(last)
        })
    };
    let earlier = std::iter::successors(before(&suspend), before).take(MAX_DISTANCE);
    let mut since_last_suspend = earlier.take_while(|&inst| calls::kind(module, body, inst) != Some(Coro::Suspend));
    since_last_suspend.find(|&inst| calls::kind(module, body, inst) == Some(Coro::AwaitHandle))
}

/// The front end wraps `await_suspend` in a function of the awaiter and the frame, and passes that last.
fn call_wrapper(module: &Module, body: &mut Body, awaited: Inst, result: Type) {
    let [awaiter, frame, wrapper] = [0, 1, 2].map(|index| body[awaited].operand(index));
    let function = module.ctx.as_global(wrapper).and_then(|id| module[id].function());
    let conv = function.map_or(CallConv::C, |function| function.conv);
    calls::redirect(body, awaited, calls::call_of(module, wrapper, conv, result, &[awaiter, frame]));
}

fn isolate(body: &mut Body, suspend: Inst, number: usize) -> [Block; 3] {
    let block = body.block_of(suspend);
    let rest = split_after(body, suspend, "coro.outcome");
    let ways = OUTCOMES.map(|(outcome, name)| {
        let way = body.reserve_block(Name::Text(body.ctx.symbol(format!("{name}.{number}"))));
        body.place_block(way, Some(rest));
        body.build_at(Position::End(way), suspend).jump(rest);
        (way, Value::from(body.ctx.int(Type::I8, outcome)))
    });
    let outcome = body.build_at(body.start_of(rest), suspend).phi(Type::I8, &ways);
    body.replace_all_uses(suspend, outcome);
    let blocks = ways.map(|(way, _)| way);
    let switch = InstData::new(Op::Switch, Type::VOID, &[suspend.into(), ways[1].1, ways[2].1]).with_blocks(&blocks);
    body.rewrite(body.terminator(block), switch);

    // Front ends switch on the outcome at once, so each way can go straight to its case.
    let choice = body.terminator(rest);
    if body.next(outcome) == Some(choice) && body[choice].op == Op::Switch && body.users(outcome).eq([choice]) {
        for (way, value) in ways {
            let target = target_for(body, choice, value).expect("a switch on a number");
            body.replace_block(body.terminator(way), rest, target);
            body.merge_origin(body.terminator(way), body[choice].origin);
            copy_phi_edge(body, target, rest, way);
        }
        body.erase_block(rest);
    }
    blocks
}
