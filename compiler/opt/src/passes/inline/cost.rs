//! What inlining one call would add, in instructions, and how much it may.

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{Attr, Block, Body, Const, GlobalId, HashMap, HashSet, IdSet, Inst, InstData, Op, Value};

use crate::analysis::alias::underlying_object;
use crate::analysis::fold::fold_inst;
use crate::transform::cfg::target_for;
use crate::{Cost, OptLevel, PassContext};

/// What a call costs beyond its instructions: the registers that it clobbers, and the frame.
const CALL_OVERHEAD: Cost = 5;
/// A frame that is paid for at each level of a recursion, or on paths that never made the call, in bytes.
const MAX_FRAME: u64 = 1024;

pub fn threshold(body: &Body, cx: &PassContext, call: Inst, callee: GlobalId, only_call: bool) -> Cost {
    let has = |attr| cx.module.call_has(&body[call], attr);
    let normal = body[call].blocks().first().copied().unwrap_or(body.block_of(call));
    let never_returns = body[body.terminator(normal)].op == Op::Unreachable;
    let base = match cx.settings.level {
        _ if only_call => return 3000,
        _ if never_returns || cx.minimizes_size() => return 0,
        _ if has(Attr::Cold) || cx.optimizes_for_size() => 10,
        _ if has(Attr::InlineHint) => 65,
        OptLevel::O3 => 55,
        _ => 45,
    };
    // Straight-line code blends into its caller best.
    if cx.module.body(callee).blocks().nth(1).is_none() { base * 3 / 2 } else { base }
}

pub enum Estimate {
    Fits,
    TooLarge,
    Unwise(&'static str),
}

/// Walks the part of the callee that can run with this call's arguments, until the threshold is passed.
pub fn estimate(body: &Body, cx: &PassContext, call: Inst, callee_id: GlobalId, threshold: Cost) -> Estimate {
    let callee = cx.module.body(callee_id);
    let mut walk = Walk { cx, callee, constants: HashMap::default(), promotable: HashSet::default() };
    for (index, &arg) in (0..).zip(body[call].args()) {
        let by_value = cx.module.call_param_attr(&body[call], index as usize, Attr::ByVal).is_some();
        if let (Some(constant), false) = (arg.as_const(), by_value) {
            walk.constants.insert(Value::Arg(index), constant);
        } else if body.def_if(underlying_object(cx.module, body, arg), Op::Alloca).is_some() {
            walk.promotable.insert(Value::Arg(index));
        }
    }
    let budget = threshold + CALL_OVERHEAD + cx.costs.inst_cost(cx.module, body, call);
    if walk.constants.is_empty() && callee.size() > 16 * budget as usize {
        return Estimate::TooLarge;
    }
    let (mut cost, mut frame) = (0, 0u64);
    let mut live: IdSet<Block> = IdSet::from_iter([callee.entry()]);
    for block in reverse_postorder(callee) {
        if !live.contains(block) {
            continue;
        }
        for inst in callee.insts(block) {
            let data = &callee[inst];
            if let Some((ty, _)) = data.allocated() {
                let Some(count) = cx.ctx.as_int(data.operand(0)).filter(|_| block == callee.entry()) else {
                    return Estimate::Unwise("it allocates a varying amount of stack");
                };
                frame = frame.saturating_add(cx.layout.alloc_size(ty).saturating_mul(count.low_u64()));
            }
            if cx.module.direct_callee(data) == Some(callee_id) {
                return Estimate::Unwise("it is recursive");
            }
            cost += walk.cost_of(inst, &mut live);
            if cost > budget {
                return Estimate::TooLarge;
            }
        }
    }
    let calls_itself = || body.all_insts().any(|inst| cx.module.direct_callee(&body[inst]) == Some(cx.function_id));
    if frame > 64 * MAX_FRAME || frame > MAX_FRAME && calls_itself() {
        return Estimate::Unwise("its stack frame is large");
    }
    Estimate::Fits
}

struct Walk<'a> {
    cx: &'a PassContext<'a>,
    callee: &'a Body,
    constants: HashMap<Value, Const>,
    /// Constant offsets into stack slots, which sroa will turn into registers.
    promotable: HashSet<Value>,
}

impl Walk<'_> {
    fn constant(&self, value: Value) -> Option<Const> {
        value.as_const().or_else(|| self.constants.get(&value).copied())
    }

    fn cost_of(&mut self, inst: Inst, live: &mut IdSet<Block>) -> Cost {
        let data = &self.callee[inst];
        if data.op.is_terminator() {
            let choice = data.operands().first().filter(|_| matches!(data.op, Op::Br | Op::Switch));
            if let Some(target) = choice.and_then(|&value| target_for(self.callee, inst, self.constant(value)?.into()))
            {
                live.insert(target);
                return 0;
            }
            live.extend(data.blocks().iter().copied());
        } else if let Some(constant) = self.fold(data) {
            self.constants.insert(inst.into(), constant);
            return 0;
        }
        let own_cost = || self.cx.costs.inst_cost(self.cx.module, self.callee, inst);
        match data.op {
            Op::Ret | Op::Unreachable | Op::Alloca => 0,
            Op::Br => data.operands().len() as Cost,
            Op::Switch => data.cases().count().min(3 + data.cases().count() / 2) as Cost * 2,
            Op::Load | Op::Store
                if data.is_simple_access() && data.pointer().is_some_and(|at| self.promotable.contains(&at)) =>
            {
                0
            }
            Op::GetElementPtr if data.operands()[1..].iter().all(|&index| self.constant(index).is_some()) => {
                if self.promotable.contains(&data.operand(0)) {
                    self.promotable.insert(inst.into());
                }
                0
            }
            Op::Call | Op::Invoke if data.intrinsic().is_none() => own_cost() + CALL_OVERHEAD,
            _ => own_cost().min(2),
        }
    }

    fn fold(&self, data: &InstData) -> Option<Const> {
        if matches!(data.op, Op::Phi | Op::Store | Op::Alloca) || self.constants.is_empty() {
            return None;
        }
        let operands: Option<smallvec::SmallVec<[Const; 4]>> =
            data.operands().iter().map(|&value| self.constant(value)).collect();
        fold_inst(self.cx.module, self.cx.function, data, &operands?)
    }
}
