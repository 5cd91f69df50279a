//! What a callee's instructions will come to, given the arguments of one call.

use passlens_ir::{Attr, Block, Body, Const, HashMap, IdMap, IdSet, Inst, InstData, IntPredicate, Op, Value};
use smallvec::SmallVec;

use crate::PassContext;
use crate::analysis::fold::fold_inst;
use crate::analysis::gep::{Gep, strip_constant_offsets};
use crate::transform::cfg::target_for;

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Constant(Const),
    /// A pointer of the caller's plus an offset, or that address as an integer.
    Offset(Value, i64),
}

/// It must be shown the blocks in reverse postorder.
pub struct Foresight<'a> {
    cx: &'a PassContext<'a>,
    caller: &'a Body,
    call: Inst,
    callee: &'a Body,
    known: HashMap<Value, Known>,
    live: IdSet<Block>,
    passed: IdSet<Block>,
    only_target: IdMap<Block, Option<Block>>,
}

impl<'a> Foresight<'a> {
    pub fn new(caller: &'a Body, cx: &'a PassContext<'a>, call: Inst, callee: &'a Body) -> Self {
        let mut known = HashMap::default();
        for (index, &arg) in caller[call].args().iter().enumerate() {
            let is_copied = cx.module.call_param_attr(&caller[call], index, Attr::ByVal).is_some();
            let fact = match arg {
                Value::Const(constant) if !is_copied => Known::Constant(constant),
                _ if cx.ctx.is_ptr(caller.type_of(arg)) => {
                    let (base, offset) = strip_constant_offsets(cx.module, caller, arg);
                    Known::Offset(base, offset)
                }
                _ => continue,
            };
            known.insert(Value::Arg(index as u32), fact);
        }
        let live = IdSet::from_iter([callee.entry()]);
        Self { cx, caller, call, callee, known, live, passed: IdSet::default(), only_target: IdMap::default() }
    }

    /// Whether the block can run.
    pub fn enter(&mut self, block: Block) -> bool {
        self.passed.insert(block);
        self.live.contains(block)
    }

    fn of(&self, value: Value) -> Option<Known> {
        value.as_const().map(Known::Constant).or_else(|| self.known.get(&value).copied())
    }

    pub fn constant(&self, value: Value) -> Option<Const> {
        if let Known::Constant(constant) = self.of(value)? { Some(constant) } else { None }
    }

    fn offset(&self, value: Value) -> Option<(Value, i64)> {
        if let Known::Offset(base, offset) = self.of(value)? { Some((base, offset)) } else { None }
    }

    /// The caller's stack slot that `value` is at a constant offset in.
    pub fn slot_of(&self, value: Value) -> Option<Value> {
        self.offset(value).map(|(base, _)| base).filter(|&base| self.caller.def_if(base, Op::Alloca).is_some())
    }

    /// Whether nothing will be left of the instruction.
    pub fn folds(&mut self, inst: Inst) -> bool {
        let data = &self.callee[inst];
        if !data.op.is_terminator() {
            return self.evaluate(inst).map(|known| self.known.insert(inst.into(), known)).is_some();
        }
        let choice = data.operands().first().filter(|_| matches!(data.op, Op::Br | Op::Switch));
        let only = choice.and_then(|&value| target_for(self.callee, inst, self.constant(value)?.into()));
        self.only_target[self.callee.block_of(inst)] = only;
        self.live.extend(only.as_ref().map_or(data.blocks(), std::slice::from_ref).iter().copied());
        only.is_some()
    }

    fn evaluate(&self, inst: Inst) -> Option<Known> {
        let data = &self.callee[inst];
        match data.op {
            Op::Store | Op::Alloca => None,
            Op::Phi => self.only_incoming(inst),
            Op::Select => match self.constant(data.operand(0)) {
                Some(Const::TRUE) => self.of(data.operand(1)),
                Some(Const::FALSE) => self.of(data.operand(2)),
                _ => self.of(data.operand(1)).filter(|&first| self.of(data.operand(2)) == Some(first)),
            },
            _ => self.folded(data).or_else(|| self.absorbed(data)).or_else(|| self.of_addresses(data)),
        }
    }

    fn only_incoming(&self, phi: Inst) -> Option<Known> {
        let block = self.callee.block_of(phi);
        let may_come = |&(from, _): &(Block, Value)| {
            let is_dead = self.passed.contains(from) && !self.live.contains(from);
            !is_dead && self.only_target[from].is_none_or(|target| target == block)
        };
        let mut values = self.callee[phi].incoming().filter(may_come).map(|(_, value)| self.of(value));
        let first = values.next()??;
        values.all(|value| value == Some(first)).then_some(first)
    }

    fn folded(&self, data: &InstData) -> Option<Known> {
        let operands: SmallVec<[Const; 4]> =
            data.operands().iter().map(|&value| self.constant(value)).collect::<Option<_>>()?;
        fold_inst(self.cx.module, self.cx.function, data, &operands).map(Known::Constant)
    }

    /// One operand decides the result.
    fn absorbed(&self, data: &InstData) -> Option<Known> {
        let decides = |&constant: &Const| match data.op {
            Op::Or => self.cx.ctx.as_int(constant).is_some_and(|bits| bits.is_all_ones()),
            _ => self.cx.ctx.is_zero(constant),
        };
        let operands = matches!(data.op, Op::And | Op::Or | Op::Mul).then(|| data.operands())?;
        operands.iter().filter_map(|&value| self.constant(value)).find(decides).map(Known::Constant)
    }

    fn of_addresses(&self, data: &InstData) -> Option<Known> {
        let ctx = self.cx.ctx;
        let (base, offset) = self.offset(*data.operands().first()?)?;
        let other = || self.offset(data.operand(1)).filter(|other| other.0 == base).map(|other| other.1);
        let number = |value: i64| Known::Constant(ctx.int(data.ty, value));
        match data.op {
            Op::PtrToInt => Some(Known::Offset(base, offset)),
            Op::GetElementPtr if ctx.is_ptr(data.ty) => {
                let gep = Gep::of_data(self.cx.module, data)?;
                let step = |sum: i64, &(index, scale): &(Value, i64)| {
                    Some(sum.wrapping_add(ctx.as_int(self.constant(index)?)?.to_i64()?.wrapping_mul(scale)))
                };
                Some(Known::Offset(base, gep.scaled.iter().try_fold(offset.wrapping_add(gep.offset), step)?))
            }
            Op::Sub => Some(number(offset.wrapping_sub(other()?))),
            Op::ICmp if ctx.is_zero(data.operand(1)) => {
                let predicate = data.int_predicate().filter(|predicate| predicate.is_equality())?;
                let is_somewhere = self.cx.query(self.caller).at(self.call).is_non_zero(base);
                is_somewhere.then(|| number((predicate == IntPredicate::Ne).into()))
            }
            Op::ICmp => {
                let offsets = [offset, other()?].map(|offset| ctx.int(passlens_ir::Type::I64, offset));
                fold_inst(self.cx.module, self.cx.function, data, &offsets).map(Known::Constant)
            }
            _ => None,
        }
    }
}
