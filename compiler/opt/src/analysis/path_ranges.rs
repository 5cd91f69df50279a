//! The range of each integer and pointer in each block, from one walk along the control flow.
//!
//! Unlike a [`Query`], it has no limit on depth, learns from switches, and joins what is known where paths meet. Like
//! a query, it says nothing about a value that is poison.

use passlens_ir::graph::DomTree;
use passlens_ir::{ApInt, Block, Body, Flags, HashMap, IdMap, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::range::Range;
use super::{Compare, Query};

/// How many of the latest things that were learned about a value are searched.
const MAX_SEARCH: usize = 24;
const MAX_JOINED_EDGES: usize = 8;
const MAX_CONDITION_DEPTH: u32 = 4;

pub type Lessons = SmallVec<[(Value, Range); 4]>;

/// Show it the blocks in reverse postorder: [`Self::enter`], then [`Self::step`] over each instruction.
pub struct PathRanges<'a> {
    dominators: &'a DomTree,
    learned: Vec<Learned>,
    /// For each instruction and each argument, where in `learned` the latest about it is.
    latest_of_insts: IdMap<Inst, Option<u32>>,
    latest_of_args: Vec<Option<u32>>,
    /// The cases of each switch, joined by their target.
    cases: HashMap<(Block, Block), Range>,
}

/// It holds from that point of the walk on, in the blocks that its block dominates.
struct Learned {
    block: Block,
    range: Range,
    /// What was learned about the same value just before, and first of all.
    previous: Option<u32>,
    first: u32,
}

impl<'a> PathRanges<'a> {
    pub fn new(dominators: &'a DomTree) -> Self {
        Self {
            dominators,
            learned: Vec::new(),
            latest_of_insts: IdMap::default(),
            latest_of_args: Vec::new(),
            cases: HashMap::default(),
        }
    }

    fn latest(&self, value: Value) -> Option<u32> {
        match value {
            Value::Inst(inst) => self.latest_of_insts[inst],
            Value::Arg(index) => *self.latest_of_args.get(index as usize)?,
            Value::Const(_) => None,
        }
    }

    fn learned_at(&self, value: Value, block: Block) -> Option<&Range> {
        let mut entry = &self.learned[self.latest(value)? as usize];
        for searched in 1..=MAX_SEARCH + 1 {
            if self.dominators.dominates(entry.block, block) {
                return Some(&entry.range);
            }
            entry = &self.learned[if searched < MAX_SEARCH { entry.previous? } else { entry.first } as usize];
        }
        None
    }

    /// At the end of a block that has been walked, or at the present point of the one that is being walked.
    pub fn at(&self, query: Query, value: Value, block: Block) -> Option<Range> {
        if let Some(range) = self.learned_at(value, block) {
            return Some(range.clone());
        }
        let bits = tracked_width(query, value)?;
        Some(if value.as_inst().is_some() { Range::full(bits) } else { declared(query, value) })
    }

    pub fn on_edge(&self, query: Query, value: Value, from: Block, to: Block) -> Option<Range> {
        let range = self.at(query, value, from)?;
        let choice = query.body[query.body.terminator(from)].operands().first();
        if !choice.is_some_and(|&choice| is_made_from(query.body, choice, value, MAX_CONDITION_DEPTH + 2)) {
            return Some(range);
        }
        let lessons = self.lessons_of_edge(query, from, to);
        let lessons = lessons.iter().filter(|(about, _)| *about == value);
        Some(lessons.fold(range, |range, (_, lesson)| range.intersection(lesson)))
    }

    /// Whether the edge into `to` comes from a block that has been walked.
    pub fn is_forward(&self, from: Block, to: Block) -> bool {
        self.dominators.rank(from).is_some_and(|rank| Some(rank) < self.dominators.rank(to))
    }

    pub fn enter(&mut self, query: Query, block: Block) {
        let is_entry = |&from: &Block| !self.dominators.dominates(block, from);
        let entries: SmallVec<[Block; 4]> = query.body.predecessors(block).iter().copied().filter(is_entry).collect();
        let Some(&first) = entries.first() else { return };
        if entries.iter().all(|&from| from == first) {
            for (value, range) in self.lessons_of_edge(query, first, block) {
                self.learn(query, value, block, &range);
            }
        } else if entries.len() <= MAX_JOINED_EDGES && entries.iter().all(|&from| self.is_forward(from, block)) {
            let above = query.body.single_predecessor(first).map(|above| self.lessons_of_edge(query, above, first));
            for (value, _) in self.lessons_of_edge(query, first, block).into_iter().chain(above.into_iter().flatten()) {
                let ranges = entries.iter().filter_map(|&from| self.on_edge(query, value, from, block));
                let is_older = value.as_inst().is_none_or(|inst| query.body.block_of(inst) != block);
                if let Some(joined) = ranges.reduce(|a, b| a.union(&b)).filter(|_| is_older) {
                    self.learn(query, value, block, &joined);
                }
            }
        }
    }

    pub fn step(&mut self, query: Query, inst: Inst) {
        let data = &query.body[inst];
        let block = query.body.block_of(inst);
        if let Some(range) = self.computed(query, inst) {
            self.learn(query, inst.into(), block, &range);
        }
        if let Some(pointer) = data.pointer().filter(|_| !data.flags.contains(Flags::VOLATILE)) {
            let base = query.body.def_if(pointer, Op::GetElementPtr).filter(|gep| gep.flags.contains(Flags::INBOUNDS));
            let pointer = base.map_or(pointer, |gep| gep.operand(0));
            let is_known = self.learned_at(pointer, block).is_some_and(|known| !known.umin().is_zero());
            if !is_known
                && let Some(bits) = tracked_width(query, pointer).filter(|_| !query.null_is_valid(query.ty(pointer)))
            {
                self.learn(query, pointer, block, &non_zero(bits));
            }
        } else if data.op == Op::Switch {
            self.join_cases(query, inst);
        }
    }

    fn join_cases(&mut self, query: Query, switch: Inst) {
        let data = &query.body[switch];
        let block = query.body.block_of(switch);
        let Some(mut rest) = self.at(query, data.operand(0), block) else { return };
        let mut join = |target, range: Range| {
            self.cases.entry((block, target)).and_modify(|all| *all = all.union(&range)).or_insert(range);
        };
        for (case, target) in data.cases() {
            let case = query.range(case);
            rest = rest.intersection(&case.inverse());
            join(target, case);
        }
        join(data.blocks()[0], rest);
    }

    fn learn(&mut self, query: Query, value: Value, block: Block, range: &Range) {
        if range.is_full() || value.is_const() {
            return;
        }
        let Some(old) = self.at(query, value, block) else { return };
        let new = old.intersection(range);
        if new == old || new.is_empty() {
            return;
        }
        let index = self.learned.len() as u32;
        let previous = self.latest(value);
        let first = previous.map_or(index, |previous| self.learned[previous as usize].first);
        self.learned.push(Learned { block, range: new, previous, first });
        match value {
            Value::Inst(inst) => self.latest_of_insts[inst] = Some(index),
            Value::Arg(arg) => {
                self.latest_of_args.resize(query.body.params().len(), None);
                self.latest_of_args[arg as usize] = Some(index);
            }
            Value::Const(_) => {}
        }
    }

    fn computed(&self, query: Query, inst: Inst) -> Option<Range> {
        let data = &query.body[inst];
        let block = query.body.block_of(inst);
        let bits = tracked_width(query, inst.into())?;
        let operand = |index| self.at(query, data.operand(index), block);
        Some(match data.op {
            op if op.is_int_binary() => operand(0)?.binary(op, data.flags, &operand(1)?),
            Op::Trunc | Op::ZExt | Op::SExt => operand(0)?.cast(data.op, bits),
            Op::Select => {
                let arm = |index: usize| {
                    let mut lessons = Lessons::new();
                    self.add_lessons(query, &mut lessons, data.operand(0), index == 1, block, MAX_CONDITION_DEPTH);
                    lessons.retain(|(about, _)| *about == data.operand(index));
                    Some(lessons.iter().fold(operand(index)?, |range, (_, lesson)| range.intersection(lesson)))
                };
                arm(1)?.union(&arm(2)?)
            }
            Op::Phi if data.blocks().iter().all(|&from| self.is_forward(from, block)) => {
                let mut ranges = data.incoming().map(|(from, value)| self.on_edge(query, value, from, block));
                ranges
                    .try_fold(Range::empty(bits), |all, range| Some(all.union(&range?)).filter(|all| !all.is_full()))?
            }
            Op::Call if data.intrinsic().is_some_and(|intrinsic| intrinsic <= Intrinsic::UShlSat) => {
                let args: Option<SmallVec<[Range; 3]>> = (0..data.args().len()).map(operand).collect();
                Range::intrinsic(data.intrinsic()?, &args?, bits)
            }
            Op::Phi | Op::Load | Op::Call | Op::Invoke | Op::Alloca => declared(query, inst.into()),
            Op::GetElementPtr if data.flags.contains(Flags::INBOUNDS) && !query.null_is_valid(data.ty) => {
                (!operand(0)?.contains(&ApInt::zero(bits))).then(|| non_zero(bits))?
            }
            _ => return None,
        })
    }

    fn lessons_of_edge(&self, query: Query, from: Block, to: Block) -> Lessons {
        let branch = &query.body[query.body.terminator(from)];
        let mut lessons = Lessons::new();
        if let Some((condition, if_true, if_false)) = branch.as_conditional_branch() {
            if if_true != if_false {
                self.add_lessons(query, &mut lessons, condition, to == if_true, from, MAX_CONDITION_DEPTH);
            }
        } else if let Some(range) = self.cases.get(&(from, to)) {
            add_lesson(query, &mut lessons, branch.operand(0), range.clone());
        }
        lessons
    }

    fn add_lessons(
        &self,
        query: Query,
        lessons: &mut Lessons,
        condition: Value,
        holds: bool,
        block: Block,
        depth: u32,
    ) {
        lessons.push((condition, Range::single(ApInt::from_bool(holds))));
        if let Some(compare) = query.as_compare(condition) {
            for Compare { predicate, lhs, rhs } in
                [compare, compare.swapped()].map(|compare| compare.with_outcome(holds))
            {
                if let Some(other) = self.at(query, rhs, block).filter(|_| !lhs.is_const()) {
                    add_lesson(query, lessons, lhs, Range::allowed(predicate, &other));
                }
            }
        } else if let Some((op, a, b)) = query.as_logic(condition).filter(|_| depth > 0) {
            if holds == (op == Op::And) {
                [a, b].into_iter().for_each(|half| self.add_lessons(query, lessons, half, holds, block, depth - 1));
            }
        } else if let Some(inverse) = query.as_not(condition).filter(|_| depth > 0) {
            self.add_lessons(query, lessons, inverse, !holds, block, depth - 1);
        }
    }
}

/// With what follows for the value that this one is an offset or an extension of.
fn add_lesson(query: Query, lessons: &mut Lessons, value: Value, range: Range) {
    if let Some((base, offset)) = query.with_int(value, Op::Add) {
        lessons.push((base, range.offset(&offset.neg())));
    } else if let Some(data) = query.body.def(value).filter(|data| matches!(data.op, Op::ZExt | Op::SExt))
        && let Some(bits) = query.width(data.operand(0))
    {
        let possible = Range::full(bits).cast(data.op, range.bits()).intersection(&range);
        lessons.push((data.operand(0), possible.cast(Op::Trunc, bits)));
    }
    lessons.push((value, range));
}

/// Whether a test of `tested` can give a lesson about `value`. It is far quicker than finding the lessons.
fn is_made_from(body: &Body, tested: Value, value: Value, depth: u32) -> bool {
    let is_looked_through =
        |op| matches!(op, Op::ICmp | Op::And | Op::Or | Op::Xor | Op::Select | Op::Add | Op::ZExt | Op::SExt);
    let operands = body.def(tested).filter(|data| depth > 0 && is_looked_through(data.op)).map(|data| data.operands());
    tested == value || operands.unwrap_or_default().iter().any(|&operand| is_made_from(body, operand, value, depth - 1))
}

fn tracked_width(query: Query, value: Value) -> Option<u32> {
    let ty = query.ty(value);
    (ty == Type::PTR || query.ctx.is_int(ty)).then(|| query.width(value))?.filter(|&bits| bits <= 128)
}

fn declared(query: Query, value: Value) -> Range {
    let range = query.range(value);
    if query.ty(value) == Type::PTR && query.is_non_zero(value) { non_zero(range.bits()) } else { range }
}

fn non_zero(bits: u32) -> Range {
    Range::single(ApInt::zero(bits)).inverse()
}

/// The constant that a value with this range must be. Of pointers only null is known, as it has no provenance.
pub fn only_value(body: &Body, ty: Type, range: &Range) -> Option<Value> {
    let int = range.as_single()?;
    match ty {
        Type::PTR => int.is_zero().then(|| body.ctx.zero(ty).into()),
        _ => Some(body.ctx.big_int(ty, int.clone()).into()),
    }
}
