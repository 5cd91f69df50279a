//! Checks a coroutine's intrinsics, and gives its control flow the form that the analyses need.

use passlens_ir::graph::DomTree;
use passlens_ir::{
    Attr, Block, Body, Flags, GlobalId, IdSet, Inst, InstData, Intrinsic, Module, Name, Op, Type, Value,
};

use super::Obstacle;
use super::reach::blocks_from;
use super::suspends::{self, Point};
use crate::analysis::alias::underlying_object;
use crate::passes::coro::calls::{self, Coro, Part};
use crate::transform::cfg::{change_to_unreachable, fold_constant_terminator, merge_into_predecessor};
use crate::transform::dead::erase_unreachable_blocks;
use crate::transform::promote::static_allocas;

pub const MALFORMED: &str = "LLVM's document \"Coroutines in LLVM\" says how the intrinsics fit together";
const OTHER_ABI: &str =
    "passlens has only the switched-resume coroutines of C++; lower the others with LLVM's `opt -O0`";
const UNSUPPORTED: &str = "move that into an ordinary function, and call it from the coroutine";

pub struct Shape {
    pub id: Inst,
    /// Its block ends with a jump to `with_frame`, and the frame is set up before that.
    pub begin: Inst,
    pub with_frame: Block,
    /// A `coro.alloc` that has run by `begin`.
    pub needs_memory: Option<Inst>,
    pub promise: Option<Inst>,
    pub points: Vec<Point>,
    /// The blocks that were split off from others.
    pub seams: Vec<Block>,
    calls: Vec<(Inst, Coro)>,
}

impl Shape {
    pub fn new(module: &Module, function: GlobalId, body: &mut Body) -> Result<Self, Obstacle> {
        check_instructions(module, body)?;
        erase_unreachable_blocks(body);
        let found = calls::all(module, body);
        let (id, begin) = identify(module, function, body, &found)?;
        // A coroutine that was split earlier may have been inlined here.
        let is_own = |&(inst, kind): &(Inst, Coro)| {
            !(Coro::Alloc..=Coro::Free).contains(&kind) || body[inst].operand(0).as_inst().is_none_or(|of| of == id)
        };
        let calls: Vec<_> = found.into_iter().filter(is_own).collect();
        let dominators = DomTree::new(body);
        for &(inst, kind) in &calls {
            let needs_frame = matches!(kind, Coro::Frame | Coro::Save | Coro::Suspend) || unwinds(body, inst, kind);
            if needs_frame && !dominators.is_available(body, begin.into(), inst) {
                let reason = format!("`{}{}` can run before `llvm.coro.begin`", calls::PREFIX, kind.name());
                return Err(Obstacle::new(body, inst, reason, MALFORMED));
            }
        }
        let asks_first =
            |&&(inst, kind): &&(Inst, Coro)| kind == Coro::Alloc && dominators.is_available(body, inst.into(), begin);
        let needs_memory = calls.iter().find(asks_first).map(|&(inst, _)| inst);
        let promise = take_promise(module, body, id)?;
        own_arguments(module, function, body, id);
        for slot in static_allocas(body).into_iter().rev() {
            body.move_inst(slot, body.start_of(body.entry()));
        }
        let with_frame = split_after(body, begin, "coro.body");
        let mut shape =
            Self { id, begin, with_frame, needs_memory, promise, points: Vec::new(), seams: vec![with_frame], calls };
        for end in shape.normal_ends(body) {
            shape.seams.push(split_after(body, end, "coro.return"));
        }
        shape.all(Coro::Frame).for_each(|frame| body.replace(frame, begin));
        shape.points = suspends::isolate_all(module, body, &shape.calls)?;
        shape.check_starts_once(body)?;
        Ok(shape)
    }

    pub fn all(&self, wanted: Coro) -> impl Iterator<Item = Inst> {
        self.calls.iter().filter(move |&&(_, kind)| kind == wanted).map(|&(inst, _)| inst)
    }

    /// The `coro.end`s at which a part returns.
    pub fn normal_ends(&self, body: &Body) -> Vec<Inst> {
        self.all(Coro::End).filter(|&end| !unwinds(body, end, Coro::End)).collect()
    }

    pub fn unwinding_ends(&self, body: &Body) -> Vec<Inst> {
        self.all(Coro::End).filter(|&end| unwinds(body, end, Coro::End)).collect()
    }

    /// The blocks where any part starts.
    pub fn entries(&self) -> IdSet<Block> {
        self.points
            .iter()
            .flat_map(|point| [Part::Resume, Part::Destroy].map(|part| point.entry(part)))
            .flatten()
            .collect()
    }

    /// A copy with the same ids, and only the edges that a part can take.
    pub fn when_resumed(&self, body: &Body) -> Body {
        let mut view = body.clone();
        for point in &self.points {
            let switch = view.terminator(view.block_of(point.suspend));
            view.rewrite(switch, InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[point.suspended]));
            view.erase(point.suspend);
            if let Some(transfer) = point.transfer {
                view.inst_mut(transfer).flags |= Flags::MUST_TAIL;
                end_with_return(&mut view, point.suspended);
            }
        }
        let ends = self.normal_ends(body).into_iter().map(|end| body.block_of(end));
        let returns = body.blocks().filter(|&block| body[body.terminator(block)].op == Op::Ret);
        ends.chain(returns).for_each(|block| end_with_return(&mut view, block));
        for &(inst, kind) in self.calls.iter().filter(|(_, kind)| matches!(kind, Coro::End | Coro::IsInRamp)) {
            let block = view.block_of(inst);
            let branch = view.terminator(block);
            if let Some((condition, if_true, if_false)) = view[branch].as_conditional_branch()
                && condition == inst.into()
            {
                let (taken, other) = if kind == Coro::End { (if_true, if_false) } else { (if_false, if_true) };
                view.remove_phi_edge(other, block);
                view.rewrite(branch, InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[taken]));
            }
        }
        view
    }

    fn check_starts_once(&self, body: &Body) -> Result<(), Obstacle> {
        let later = blocks_from(body, [self.with_frame]);
        match self.all(Coro::Alloc).chain([self.begin]).find(|&inst| later.contains(body.block_of(inst))) {
            Some(inst) => Err(Obstacle::new(body, inst, "its frame can be set up twice", MALFORMED)),
            None => Ok(()),
        }
    }
}

fn check_instructions(module: &Module, body: &Body) -> Result<(), Obstacle> {
    for inst in body.all_insts() {
        let data = &body[inst];
        let (reason, help) = match data.op {
            Op::CatchPad | Op::CleanupPad | Op::CatchSwitch => {
                ("it handles exceptions as on Windows".into(), "make the IR for Linux, or with `-fno-exceptions`")
            }
            _ if body.is_address_taken(body.block_of(inst)) => ("it takes the address of a label".into(), UNSUPPORTED),
            Op::CallBr => ("it has an `asm goto`".into(), UNSUPPORTED),
            _ if data.flags.contains(Flags::MUST_TAIL) => ("it has a `musttail` call".into(), UNSUPPORTED),
            _ if data.intrinsic() == Some(Intrinsic::VaStart) => ("it reads variable arguments".into(), UNSUPPORTED),
            _ if calls::kind(module, body, inst) == Some(Coro::Unknown) => {
                let name = module.direct_callee(data).map(|callee| module.name_of(callee)).unwrap_or_default();
                if ["retcon", "async", "custom", "alloca", "results"].iter().any(|word| name.contains(word)) {
                    (format!("`{name}` belongs to another kind of coroutine"), OTHER_ABI)
                } else {
                    (format!("LLVM 22 has no `{name}` that is called like this"), MALFORMED)
                }
            }
            _ => continue,
        };
        return Err(Obstacle::new(body, inst, reason, help));
    }
    Ok(())
}

/// The coroutine's one `coro.id` and one `coro.begin`.
fn identify(
    module: &Module,
    function: GlobalId,
    body: &Body,
    found: &[(Inst, Coro)],
) -> Result<(Inst, Inst), Obstacle> {
    let only = |wanted: Coro, is_own: &dyn Fn(Inst) -> bool| {
        let mut own = found.iter().filter(|&&(inst, kind)| kind == wanted && is_own(inst)).map(|&(inst, _)| inst);
        let name = wanted.name();
        match (own.next(), own.next()) {
            (Some(inst), None) => Ok(inst),
            (_, Some(second)) => {
                Err(Obstacle::new(body, second, format!("it calls `llvm.coro.{name}` twice"), MALFORMED))
            }
            (None, _) => {
                let reason = format!("it never calls `llvm.coro.{name}`");
                Err(Obstacle { origin: module[function].origin, reason, help: MALFORMED })
            }
        }
    };
    let id = only(Coro::Id, &|id| !calls::has_parts(body, id))?;
    Ok((id, only(Coro::Begin, &|begin| body[begin].operand(0) == id.into())?))
}

fn take_promise(module: &Module, body: &mut Body, id: Inst) -> Result<Option<Inst>, Obstacle> {
    let named = body[id].operand(1);
    if module.ctx.is_zero(named) {
        return Ok(None);
    }
    let slot = underlying_object(module, body, named).as_inst().filter(|slot| static_allocas(body).contains(slot));
    let slot =
        slot.ok_or_else(|| Obstacle::new(body, id, "its promise is no `alloca` of the entry block", MALFORMED))?;
    body.set_operand(id, 1, calls::null(module));
    Ok(Some(slot))
}

/// A `byval` argument lies on the caller's stack, so it gets a slot that can move to the frame.
fn own_arguments(module: &Module, function: GlobalId, body: &mut Body, id: Inst) {
    for (index, attrs) in (0..).zip(&module.function(function).attrs.params) {
        let argument = Value::Arg(index);
        let Some(ty) = attrs.ty(Attr::ByVal).filter(|_| !body.uses(argument).is_empty()) else { continue };
        let align = attrs.align().unwrap_or_default().max(module.layout.abi_align(ty));
        let space = module.ctx.address_space(body.type_of(argument)).unwrap_or_default();
        let slot = body.build_at(body.start_of(body.entry()), id).alloca(ty, align, space);
        body.replace_all_uses(argument, slot);
        let size = calls::offset(module, module.layout.alloc_size(ty) as i64);
        let args = [slot.into(), argument, size, Value::FALSE];
        body.build_at(body.after(slot), id).intrinsic(module, Intrinsic::MemCpy, Type::VOID, &args);
    }
}

fn unwinds(body: &Body, inst: Inst, kind: Coro) -> bool {
    kind == Coro::End && body[inst].operand(1) == Value::TRUE
}

pub fn split_after(body: &mut Body, call: Inst, name: &str) -> Block {
    let next = body.next(call).expect("a terminator after a call");
    body.split_block(next, Name::Text(body.ctx.symbol(name)))
}

fn end_with_return(body: &mut Body, block: Block) {
    change_to_unreachable(body, body.terminator(block));
    body.rewrite(body.terminator(block), InstData::new(Op::Ret, Type::VOID, &[]));
}

/// Removes a `coro.is_in_ramp`, or a `coro.end`, whose result is the opposite if it has one.
pub fn answer_place(module: &Module, body: &mut Body, inst: Inst, kind: Coro, is_in_ramp: bool) {
    let block = body.block_of(inst);
    let is_used = !body.is_unused(inst);
    if is_used {
        body.replace_all_uses(inst, if is_in_ramp == (kind == Coro::IsInRamp) { Value::TRUE } else { Value::FALSE });
        fold_constant_terminator(module, body, block);
    }
    body.erase(inst);
}

pub fn merge_if_present(body: &mut Body, block: Block) {
    if body.contains_block(block) {
        merge_into_predecessor(body, block);
    }
}
