//! What a rule would do to the function, noted down before any of it is done.
//!
//! A rule may build freely and then give up. A planned instruction is a [`Value`] with an id that the body has not
//! given out yet, so only the plan can be asked about it.

use passlens_ir::{
    ApInt, Attributes, CallConv, CallInfo, Extra, Flags, FloatPredicate, Id, Inst, InstData, IntPredicate, Intrinsic,
    Op, Position, Type, Value,
};
use smallvec::SmallVec;

use crate::CostModel;
use crate::analysis::Query;
use crate::analysis::effects::is_removable;
use crate::analysis::fold::fold_inst;
use crate::analysis::library;
use crate::analysis::poison::propagates_poison;

pub struct Plan<'a> {
    pub q: Query<'a>,
    /// The instruction that the rule starts from.
    pub root: &'a InstData,
    /// `None` where nothing may be built.
    costs: Option<&'a dyn CostModel>,
    pub(super) steps: Steps,
    /// Why the target did not want a rewrite.
    pub declined: Option<&'static str>,
}

/// A plan without what it borrows.
#[derive(Default)]
pub struct Steps {
    pub(super) first_id: usize,
    pub(super) planned: Vec<Planned>,
    pub(super) edits: Vec<Edit>,
}

pub(super) struct Planned {
    pub data: InstData,
    /// Just before the root, unless this says otherwise.
    pub position: Option<Position>,
    /// The global that it needs, which is added on commit, as the declaration of an intrinsic is.
    pub global: Option<NewGlobal>,
    /// It is made even if nothing uses it.
    pub has_effect: bool,
}

pub(super) enum NewGlobal {
    /// The library function that a call goes to.
    Callee(String),
    /// A constant string, whose address takes the place of the instruction.
    String(Vec<u8>),
}

/// A change to an instruction that exists.
pub enum Edit {
    SetOperand(Inst, usize, Value),
    SetFlags(Inst, Flags),
    SetExtra(Inst, Extra),
    /// Removes flags, attributes and metadata that can make the result poison.
    DropPromises(Inst),
    /// Exchanges the targets of a branch or the arms of a select, with their weights.
    SwapSides(Inst),
    Replace(Inst, Value),
    /// The second stands for the first too, so it may promise no more than both did.
    Merge(Inst, Inst),
    /// The same for two loads of different types.
    Cover(Inst, Inst),
    Move(Inst, Position),
    Erase(Inst),
}

impl<'a> Plan<'a> {
    /// For finding an existing value that can stand for `root`.
    pub fn simplifying(q: Query<'a>, root: &'a InstData) -> Self {
        let steps = Steps { first_id: q.body.inst_id_bound(), ..Steps::default() };
        Self { q, root, costs: None, steps, declined: None }
    }

    pub fn rewriting(q: Query<'a>, inst: Inst, costs: &'a dyn CostModel) -> Self {
        Self { costs: Some(costs), ..Self::simplifying(q.at(inst), &q.body[inst]) }
    }

    pub fn may_build(&self) -> bool {
        self.costs.is_some()
    }

    /// The root's id. Panics in a plan that only simplifies, whose root need not stand anywhere.
    pub fn inst(&self) -> Inst {
        self.q.point.filter(|_| self.may_build()).expect("a root that stands in the body")
    }

    pub fn operand(&self, index: usize) -> Value {
        self.root.operand(index)
    }

    /// The type whose width a rule calls `N`: the root's, or that of what it compares.
    pub(super) fn working_type(&self) -> Type {
        if matches!(self.root.op, Op::ICmp | Op::FCmp) { self.q.ty(self.operand(0)) } else { self.root.ty }
    }

    pub fn is_operand(&self, value: Value) -> bool {
        self.root.op != Op::Select && self.root.operands().contains(&value)
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.steps.planned.is_empty() || !self.steps.edits.is_empty() {
            self.steps.planned.clear();
            self.steps.edits.clear();
        }
    }

    pub fn edit(&mut self, edit: Edit) {
        self.steps.edits.push(edit);
    }

    /// The result of a rule that leaves the root in place, or erases it, by a last edit.
    pub fn edited(&mut self, edit: Edit) -> Option<Value> {
        self.edit(edit);
        Some(self.inst().into())
    }

    pub fn set_operand(&mut self, index: usize, value: impl Into<Value>) -> Option<Value> {
        let value = value.into();
        (value != self.operand(index)).then(|| self.edited(Edit::SetOperand(self.inst(), index, value)))?
    }

    pub fn add_flags(&mut self, flags: Flags) -> Option<Value> {
        (!self.root.flags.contains(flags)).then(|| self.edited(Edit::SetFlags(self.inst(), self.root.flags | flags)))?
    }

    pub fn erase_root(&mut self) -> Option<Value> {
        self.edited(Edit::Erase(self.inst()))
    }

    pub fn is_new(&self, value: Value) -> bool {
        self.steps.index_of(value).is_some()
    }

    pub(super) fn admits(&self, value: Value) -> bool {
        let is_root = || self.q.point == value.as_inst() && self.steps.edits.is_empty();
        if self.may_build() { !is_root() } else { !self.is_new(value) }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.steps.index_of(value).map_or_else(|| self.q.ty(value), |index| self.steps.planned[index].data.ty)
    }

    /// Whether the root is poison whenever `value` is, so that a result may depend on it freely.
    pub fn poisons_root(&self, value: Value) -> bool {
        let mut operands = self.root.operands().iter().enumerate();
        operands.any(|(index, &operand)| propagates_poison(self.root, index) && self.q.poison_implies(value, operand))
    }

    /// The existing values that `result` is computed from.
    pub fn inputs(&self, result: Value) -> SmallVec<[Value; 8]> {
        let live = self.steps.live(result);
        let planned = self.steps.planned.iter().zip(live).filter(|&(_, is_live)| is_live);
        let used = planned.flat_map(|(planned, _)| match planned.data.op {
            Op::Call => planned.data.args(),
            _ => planned.data.operands(),
        });
        used.copied().chain([result]).filter(|&value| !self.is_new(value)).collect()
    }

    /// How many instructions the function gains if `result` replaces the root.
    pub fn growth(&self, result: Value) -> i32 {
        self.added(result).count() as i32 - self.dying(result).len() as i32
    }

    /// The planned instructions that are made if `result` replaces the root.
    pub fn added(&self, result: Value) -> impl Iterator<Item = &InstData> {
        let planned = self.steps.planned.iter().zip(self.steps.live(result));
        planned.filter(|&(_, is_live)| is_live).map(|(planned, _)| &planned.data)
    }

    /// The root, and what nothing needs once `result` replaces it.
    pub fn dying(&self, result: Value) -> SmallVec<[&'a InstData; 8]> {
        const MAX_DYING: usize = 64;
        let body = self.q.body;
        let kept = self.inputs(result);
        let mut dying = SmallVec::<[&InstData; 8]>::from_slice(&[self.root]);
        let mut released = SmallVec::<[Value; 16]>::new();
        let mut next = 0;
        while let Some(data) = dying.get(next).copied().filter(|_| next < MAX_DYING) {
            next += 1;
            for &operand in data.operands().iter().take(MAX_DYING).filter(|operand| !kept.contains(operand)) {
                let Some(source) = body.def(operand) else { continue };
                released.push(operand);
                let count = released.iter().filter(|&&other| other == operand).count();
                if count == body.uses(operand).len()
                    && !std::ptr::eq(source, self.root)
                    && is_removable(self.q.module, source)
                {
                    dying.push(source);
                }
            }
        }
        dying
    }

    /// `result`, if the function gains at most `allowance` instructions by it.
    pub fn within_budget(&self, result: Value, allowance: i32) -> Option<Value> {
        (self.growth(result) <= allowance).then_some(result)
    }

    /// Asks the target, and notes its reason if it says no.
    pub fn permits(&mut self, ask: impl FnOnce(&dyn CostModel) -> crate::Permission) -> bool {
        let refusal = self.costs.and_then(|costs| ask(costs).err());
        self.declined = refusal.or(self.declined);
        refusal.is_none()
    }

    pub fn may_compare_copy(&mut self, value: Value) -> bool {
        let body = self.q.body;
        self.permits(|costs| costs.may_compare_copy(body, value))
    }

    /// Asks the target about each new test of bounds that is not of an existing value, but of a new copy of one.
    pub(super) fn keeps_tests_on_values(&mut self, result: Value) -> bool {
        let steps = &self.steps;
        let live = steps.planned.iter().zip(steps.live(result)).filter(|&(_, is_live)| is_live);
        let tests = live.filter(|(planned, _)| planned.data.int_predicate().is_some_and(|it| !it.is_equality()));
        let copies = tests.flat_map(|(test, _)| test.data.operands()).filter_map(|&side| steps.index_of(side));
        let originals: SmallVec<[Value; 2]> = (copies.map(|index| &steps.planned[index].data))
            .filter(|copy| matches!(copy.op, Op::Add | Op::Sub | Op::Trunc | Op::Or | Op::Xor))
            .flat_map(|copy| copy.operands().iter().copied())
            .filter(|&original| !original.is_const() && !self.is_new(original))
            .collect();
        originals.into_iter().all(|original| self.may_compare_copy(original))
    }

    pub fn may_reshape_access(&mut self, pointer: Value) -> bool {
        let body = self.q.body;
        self.permits(|costs| costs.may_reshape_access(body, pointer))
    }
}

/// Building. What folds or simplifies is not built.
impl Plan<'_> {
    pub fn add(&mut self, data: InstData) -> Value {
        self.simplified(self.q, &data).unwrap_or_else(|| self.push(data, None))
    }

    /// Builds before another instruction than the root.
    pub fn add_before(&mut self, inst: Inst, data: InstData) -> Value {
        self.simplified(self.q.at(inst), &data).unwrap_or_else(|| self.push(data, Some(Position::Before(inst))))
    }

    fn simplified(&self, q: Query, data: &InstData) -> Option<Value> {
        if let Some(constants) =
            data.operands().iter().map(|value| value.as_const()).collect::<Option<SmallVec<[_; 4]>>>()
        {
            return fold_inst(q.module, q.function, data, &constants).map(Value::from);
        }
        if !data.operands().iter().any(|&operand| self.is_new(operand)) {
            return q.simplify_nested(data);
        }
        // Analyses cannot see what is only planned, so only the plainest identities apply.
        let &[a, b] = data.operands() else { return None };
        let is_neutral = |value: Value| value.is_const() && Some(value) == q.right_identity(data.op, data.ty);
        if is_neutral(b) { Some(a) } else { (data.op.is_commutative() && is_neutral(a)).then_some(b) }
    }

    /// Builds exactly this.
    pub fn push(&mut self, data: InstData, position: Option<Position>) -> Value {
        let has_effect = !matches!(data.op, Op::Call | Op::Phi) && !is_removable(self.q.module, &data)
            || data.call().is_some_and(|call| !call.intrinsic.is_some_and(Intrinsic::is_pure));
        self.steps.planned.push(Planned { data, position, global: None, has_effect });
        Inst::new(self.steps.first_id + self.steps.planned.len() - 1).into()
    }

    /// Moves what has just been planned to before another instruction than the root.
    pub fn build_before(&mut self, planned: Value, inst: Inst) {
        if let Some(index) = self.steps.index_of(planned) {
            self.steps.planned[index].position = Some(Position::Before(inst));
        }
    }

    pub fn int(&self, ty: Type, value: ApInt) -> Value {
        self.q.ctx.big_int(ty, value).into()
    }

    pub fn number(&self, ty: Type, value: i64) -> Value {
        self.q.ctx.int(ty, value).into()
    }

    /// True or false, in the root's type.
    pub fn truth(&self, value: bool) -> Value {
        self.number(self.root.ty, value.into())
    }

    pub fn poison(&self) -> Value {
        self.q.ctx.poison(self.root.ty).into()
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.binary_with(op, Flags::empty(), a, b)
    }

    pub fn binary_with(&mut self, op: Op, flags: Flags, a: Value, b: Value) -> Value {
        self.add(InstData::new(op, self.ty(a), &[a, b]).with_flags(flags))
    }

    pub fn with_int(&mut self, op: Op, value: Value, int: ApInt) -> Value {
        self.binary(op, value, self.int(self.ty(value), int))
    }

    /// `&&` or `||`.
    pub fn logic(&mut self, op: Op, a: Value, b: Value) -> Value {
        let decided = self.number(self.ty(a), (op == Op::Or).into());
        if op == Op::And { self.select(a, b, decided) } else { self.select(a, decided, b) }
    }

    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let ty = self.q.ctx.with_scalar(self.ty(a), Type::I1);
        self.add(InstData::new(Op::ICmp, ty, &[a, b]).with_extra(Extra::ICmp(predicate)))
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, value: Value, bound: ApInt) -> Value {
        self.icmp(predicate, value, self.int(self.ty(value), bound))
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, flags: Flags, a: Value, b: Value) -> Value {
        let ty = self.q.ctx.with_scalar(self.ty(a), Type::I1);
        self.add(InstData::new(Op::FCmp, ty, &[a, b]).with_flags(flags).with_extra(Extra::FCmp(predicate)))
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.add(InstData::new(Op::Select, self.ty(if_true), &[condition, if_true, if_false]))
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.add(InstData::new(Op::Freeze, self.ty(value), &[value]))
    }

    pub fn cast(&mut self, op: Op, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.add(InstData::new(op, ty, &[value])) }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let narrows = self.q.ctx.scalar_int_bits(ty) < self.q.ctx.scalar_int_bits(self.ty(value));
        let extension = if signed { Op::SExt } else { Op::ZExt };
        self.cast(if narrows { Op::Trunc } else { extension }, value, ty)
    }

    pub fn extract_value(&mut self, aggregate: Value, indices: &[u32]) -> Value {
        let member = |ty, &index: &u32| self.q.ctx.member_type(ty, index.into()).unwrap_or(ty);
        let ty = indices.iter().fold(self.ty(aggregate), member);
        self.add(InstData::new(Op::ExtractValue, ty, &[aggregate]).with_extra(Extra::Indices(indices.into())))
    }

    pub fn extract_element(&mut self, vector: Value, lane: Value) -> Value {
        self.add(InstData::new(Op::ExtractElement, self.q.ctx.scalar_type(self.ty(vector)), &[vector, lane]))
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, lane: Value) -> Value {
        self.add(InstData::new(Op::InsertElement, self.ty(vector), &[vector, element, lane]))
    }

    /// Of vectors with a fixed length. `second` is poison if there is none.
    pub fn shuffle(&mut self, first: Value, second: Option<Value>, mask: &[i32]) -> Value {
        let ctx = self.q.ctx;
        let source = self.ty(first);
        let ty = ctx.vector_type(ctx.scalar_type(source), mask.len() as u32);
        let operands = [first, second.unwrap_or_else(|| ctx.poison(source).into())];
        self.add(InstData::new(Op::ShuffleVector, ty, &operands).with_extra(Extra::Mask(mask.into())))
    }

    /// A scalar pointer plus a number of bytes.
    pub fn ptr_add(&mut self, flags: Flags, base: Value, offset: Value) -> Value {
        if self.q.ctx.is_zero(offset) {
            return base;
        }
        let data = InstData::new(Op::GetElementPtr, self.ty(base), &[base, offset]);
        self.add(data.with_flags(flags).with_extra(Extra::Gep(Type::I8)))
    }

    /// What `model` does, with its flags, to other operands. A call must be of an intrinsic, and lacks its callee.
    pub fn like(&mut self, model: &InstData, ty: Type, operands: &[Value]) -> Value {
        let data = self.copy_of(model, ty, operands);
        self.add(data)
    }

    pub fn copy_of(&self, model: &InstData, ty: Type, operands: &[Value]) -> InstData {
        match model.intrinsic() {
            Some(intrinsic) => self.call_data(Some(intrinsic), ty, operands),
            None => InstData::new(model.op, ty, operands).with_extra(model.extra.clone()),
        }
        .with_flags(model.flags)
    }

    pub fn call(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Value {
        self.call_with(intrinsic, Flags::empty(), ty, args)
    }

    pub fn call_with(&mut self, intrinsic: Intrinsic, flags: Flags, ty: Type, args: &[Value]) -> Value {
        self.add(self.call_data(Some(intrinsic), ty, args).with_flags(flags))
    }

    /// `None` if the target has no C library, or the module means something else by the name.
    pub fn call_library(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let module = self.q.module;
        let data = self.call_data(None, ty, args).with_flags(self.root.flags & Flags::FAST);
        let is_other = |id| Some(module[id].value_type) != data.call().map(|call| call.signature);
        let is_available =
            library::is_available(module, self.q.function, name) && !module.find(name).is_some_and(is_other);
        // A call of the library that a rule has matched names no pad, and so lies in no funclet.
        let needs_pad = (!self.root.op.is_call() || self.root.intrinsic().is_some())
            && library::may_be_in_funclet(module, self.q.function);
        if !is_available || needs_pad || !self.permits(|costs| costs.may_call_library()) {
            return None;
        }
        let call = self.push(data, None);
        self.steps.planned.last_mut()?.global = Some(NewGlobal::Callee(name.to_owned()));
        Some(call)
    }

    /// The address of a new constant that holds `text` and a zero.
    pub fn string(&mut self, text: &[u8]) -> Option<Value> {
        if self.q.module.layout.globals_space != 0 {
            return None;
        }
        let address = self.push(InstData::new(Op::Freeze, Type::PTR, &[]), None);
        self.steps.planned.last_mut()?.global = Some(NewGlobal::String([text, &[0]].concat()));
        Some(address)
    }

    pub fn call_data(&self, intrinsic: Option<Intrinsic>, ty: Type, args: &[Value]) -> InstData {
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let signature = self.q.ctx.function_type(ty, &params, false);
        let attrs = Attributes::empty(args.len());
        let info = CallInfo { signature, conv: CallConv::C, attrs, bundles: Vec::new(), intrinsic };
        let operands: SmallVec<[Value; 4]> =
            args.iter().copied().chain([self.q.ctx.poison(Type::PTR).into()]).collect();
        InstData::new(Op::Call, ty, &operands).with_extra(Extra::Call(Box::new(info)))
    }
}

impl Steps {
    pub(super) fn index_of(&self, value: Value) -> Option<usize> {
        value.as_inst()?.index().checked_sub(self.first_id)
    }

    /// For each planned instruction, whether the result, an edit or an effect needs it.
    pub(super) fn live(&self, result: Value) -> SmallVec<[bool; 16]> {
        let mut live: SmallVec<[bool; 16]> = self.planned.iter().map(|planned| planned.has_effect).collect();
        let edited = self.edits.iter().filter_map(|edit| match *edit {
            Edit::SetOperand(_, _, value) | Edit::Replace(_, value) => Some(value),
            _ => None,
        });
        edited.chain([result]).filter_map(|value| self.index_of(value)).for_each(|index| live[index] = true);
        for (index, planned) in self.planned.iter().enumerate().rev() {
            if live[index] {
                planned
                    .data
                    .operands()
                    .iter()
                    .filter_map(|&value| self.index_of(value))
                    .for_each(|used| live[used] = true);
            }
        }
        live
    }
}
