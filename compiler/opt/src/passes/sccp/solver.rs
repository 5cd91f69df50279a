//! Finds which blocks can run and what each value can be, starting from the belief that nothing runs.

use passlens_ir::{
    Block, Body, Const, Context, GlobalId, HashMap, HashSet, IdMap, IdSet, Inst, InstData, Module, Op, Type, Value,
};
use smallvec::SmallVec;

use crate::analysis::Query;
use crate::analysis::fact::{Cell, Fact, range_bits};
use crate::analysis::fold::{bool_const, fold_inst, fold_load};
use crate::analysis::range::Range;
use crate::analysis::summary::is_copied;
use crate::transform::cfg::target_for;

/// What was found about one function.
#[derive(Default)]
pub struct Findings {
    insts: IdMap<Inst, Cell>,
    args: Vec<Cell>,
    result: Cell,
    pub blocks: IdSet<Block>,
    pub edges: HashSet<(Block, Block)>,
}

impl Findings {
    pub fn of(&self, value: Value) -> Fact {
        match value {
            Value::Inst(inst) => self.insts[inst].fact.clone(),
            Value::Arg(index) => self.args[index as usize].fact.clone(),
            Value::Const(constant) => Fact::Constant(constant),
        }
    }

    fn is_anything(&self, value: Value) -> bool {
        match value {
            Value::Inst(inst) => matches!(self.insts[inst].fact, Fact::Anything),
            Value::Arg(index) => matches!(self.args[index as usize].fact, Fact::Anything),
            Value::Const(_) => false,
        }
    }

    pub fn result(&self) -> &Fact {
        &self.result.fact
    }
}

/// A function to solve, and what may flow between it and its calls.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub id: GlobalId,
    pub body: &'a Body,
    /// All its calls are among the subjects.
    pub has_known_callers: bool,
    /// This is the body that its calls run.
    pub shares_result: bool,
    /// Otherwise what its callers pass, as far as that is known.
    pub arguments: &'a [Fact],
}

/// `results` has what some functions that are no subjects return.
pub fn solve(module: &Module, subjects: &[Subject], results: &HashMap<GlobalId, Const>) -> Vec<Findings> {
    let findings = |subject: &Subject| Findings {
        args: vec![Cell::default(); subject.body.params().len()],
        ..Findings::default()
    };
    let mut solver = Solver {
        module,
        ctx: &module.ctx,
        subjects,
        results,
        index_of: subjects.iter().enumerate().map(|(index, subject)| (subject.id, index)).collect(),
        findings: subjects.iter().map(findings).collect(),
        callers: vec![Vec::new(); subjects.len()],
        new_blocks: Vec::new(),
        stale: Vec::new(),
        stale_phis: Vec::new(),
        queued: subjects.iter().map(|_| IdSet::default()).collect(),
    };
    for (function, subject) in subjects.iter().enumerate().filter(|(_, subject)| !subject.has_known_callers) {
        for index in 0..subject.body.params().len() as u32 {
            solver.findings[function].args[index as usize].fact = match subject.arguments.get(index as usize) {
                None | Some(Fact::Anything) => solver.declared(function, Value::Arg(index)),
                Some(passed) => passed.clone(),
            };
        }
        solver.reach(function, subject.body.entry());
    }
    solver.run();
    solver.findings
}

/// Functions go by their index among the subjects.
struct Solver<'a> {
    module: &'a Module,
    ctx: &'a Context,
    subjects: &'a [Subject<'a>],
    results: &'a HashMap<GlobalId, Const>,
    index_of: HashMap<GlobalId, usize>,
    findings: Vec<Findings>,
    /// The calls that have been reached.
    callers: Vec<Vec<(usize, Inst)>>,
    new_blocks: Vec<(usize, Block)>,
    stale: Vec<(usize, Inst)>,
    /// These wait until last, so that a phi of many edges is not gone through once for each.
    stale_phis: Vec<(usize, Inst)>,
    queued: Vec<IdSet<Inst>>,
}

impl Solver<'_> {
    fn run(&mut self) {
        loop {
            if let Some((function, block)) = self.new_blocks.pop() {
                let body = self.subjects[function].body;
                for inst in body.insts(block) {
                    if let Some(callee) = self.callee(&body[inst]) {
                        self.callers[callee].push((function, inst));
                    }
                    self.visit(function, inst);
                }
            } else if let Some((function, inst)) = self.stale.pop().or_else(|| self.stale_phis.pop()) {
                self.queued[function].remove(inst);
                self.visit(function, inst);
            } else {
                return;
            }
        }
    }

    fn callee(&self, call: &InstData) -> Option<usize> {
        // Within one function, calls tell nothing.
        if matches!(self.subjects, [only] if !only.shares_result && !only.has_known_callers) {
            return None;
        }
        self.index_of.get(&self.module.direct_callee(call)?).copied()
    }

    fn reach(&mut self, function: usize, block: Block) -> bool {
        let is_new = self.findings[function].blocks.insert(block);
        if is_new {
            self.new_blocks.push((function, block));
        }
        is_new
    }

    fn follow(&mut self, function: usize, from: Block, to: Block) {
        if self.findings[function].edges.insert((from, to)) && !self.reach(function, to) {
            self.subjects[function].body.phis(to).for_each(|phi| self.revisit(function, phi));
        }
    }

    fn revisit(&mut self, function: usize, inst: Inst) {
        let body = self.subjects[function].body;
        if self.findings[function].blocks.contains(body.block_of(inst)) && self.queued[function].insert(inst) {
            let list = if body[inst].op == Op::Phi { &mut self.stale_phis } else { &mut self.stale };
            list.push((function, inst));
        }
    }

    fn allow(&mut self, function: usize, value: Value, fact: &Fact) {
        let findings = &mut self.findings[function];
        let cell = match value {
            Value::Inst(inst) => &mut findings.insts[inst],
            Value::Arg(index) => &mut findings.args[index as usize],
            Value::Const(_) => return,
        };
        if cell.allow(fact, self.ctx) {
            self.subjects[function].body.users(value).for_each(|user| self.revisit(function, user));
        }
    }

    fn visit(&mut self, function: usize, inst: Inst) {
        let data = &self.subjects[function].body[inst];
        if let Some(callee) = self.callee(data).filter(|&callee| self.subjects[callee].has_known_callers) {
            self.enter(function, data, callee);
        }
        if data.ty != Type::VOID && self.findings[function].insts[inst].fact != Fact::Anything {
            let fact = self.evaluate(function, inst, data);
            self.allow(function, inst.into(), &fact);
        }
        if data.op.is_terminator() {
            self.leave(function, inst, data);
        }
    }

    fn enter(&mut self, caller: usize, call: &InstData, callee: usize) {
        let body = self.subjects[callee].body;
        for (index, &arg) in call.args().iter().enumerate().take(body.params().len()) {
            let fact = if is_copied(self.module, call, index) { Fact::Anything } else { self.findings[caller].of(arg) };
            self.allow(callee, Value::Arg(index as u32), &fact);
        }
        self.reach(callee, body.entry());
    }

    fn leave(&mut self, function: usize, terminator: Inst, data: &InstData) {
        let body = self.subjects[function].body;
        let operand = data.operands().first().map_or(Fact::Anything, |&operand| self.findings[function].of(operand));
        let targets: SmallVec<[Block; 4]> = match (data.op, &operand) {
            (Op::Ret, _) => {
                if self.findings[function].result.allow(&operand, self.ctx) {
                    self.callers[function].clone().into_iter().for_each(|(caller, call)| self.revisit(caller, call));
                }
                return;
            }
            (Op::Br | Op::Switch, Fact::Unreached) => return,
            (Op::Switch, Fact::Range(range)) => {
                let can_match =
                    |&(case, _): &(Value, Block)| self.ctx.as_int(case).is_none_or(|case| range.contains(case));
                let mut targets: SmallVec<_> = data.cases().filter(can_match).map(|(_, target)| target).collect();
                let covers_range = range.span().to_u64().is_some_and(|span| span < targets.len() as u64);
                targets.extend((!covers_range).then_some(data.blocks()[0]));
                targets
            }
            (Op::Br | Op::Switch | Op::IndirectBr, _) => {
                let known = operand.constant().filter(|&constant| !self.ctx.is_undef_or_poison(constant));
                match known.and_then(|constant| target_for(body, terminator, constant.into())) {
                    Some(target) => [target].into_iter().collect(),
                    None => data.blocks().into(),
                }
            }
            _ => data.blocks().into(),
        };
        targets.into_iter().for_each(|target| self.follow(function, body.block_of(terminator), target));
    }

    /// What attributes and metadata promise.
    fn declared(&self, function: usize, value: Value) -> Fact {
        let Subject { id, body, .. } = self.subjects[function];
        let range = Query::new(self.module, self.module.function(id), body).declared_range(value);
        range.map_or(Fact::Anything, |range| Fact::of_range(self.ctx, body.type_of(value), range))
    }

    fn evaluate(&self, function: usize, inst: Inst, data: &InstData) -> Fact {
        let findings = &self.findings[function];
        let body = self.subjects[function].body;
        if data.op == Op::Phi {
            let block = body.block_of(inst);
            let arriving = data.incoming().filter(|&(from, _)| findings.edges.contains(&(from, block)));
            return arriving.fold(Fact::Unreached, |all, (_, value)| all.join(&findings.of(value), self.ctx));
        }
        if let Some(callee) = self.callee(data).filter(|&callee| self.subjects[callee].shares_result) {
            return match self.findings[callee].result() {
                Fact::Anything => self.declared(function, inst.into()),
                result => result.clone(),
            };
        }
        if !self.results.is_empty()
            && let Some(&result) = self.module.direct_callee(data).and_then(|callee| self.results.get(&callee))
        {
            return Fact::Constant(result);
        }
        let operands = if data.op == Op::Call { data.args() } else { data.operands() };
        // These are known only if all their operands are.
        let only_folds = matches!(data.op, Op::Load | Op::GetElementPtr | Op::Call) && data.intrinsic().is_none();
        if only_folds && operands.first().is_some_and(|&first| findings.is_anything(first)) {
            return self.declared(function, inst.into());
        }
        let facts: SmallVec<[Fact; 3]> = operands.iter().map(|&operand| findings.of(operand)).collect();
        if data.op == Op::Select {
            return match facts[0].constant() {
                Some(Const::TRUE) => facts[1].clone(),
                Some(Const::FALSE) => facts[2].clone(),
                _ if facts[0] == Fact::Unreached => Fact::Unreached,
                _ => facts[1].join(&facts[2], self.ctx),
            };
        }
        if facts.contains(&Fact::Unreached) {
            return Fact::Unreached;
        }
        let constants: Option<SmallVec<[Const; 3]>> = facts.iter().map(Fact::constant).collect();
        let folded = constants.and_then(|constants| match data.op {
            Op::Load => fold_load(self.module, constants[0], data.ty).filter(|_| data.is_simple_access()),
            op if op.is_terminator() || op.is_pad() || op == Op::Alloca => None,
            _ => fold_inst(self.module, self.module.function(self.subjects[function].id), data, &constants),
        });
        let by_ranges = || self.evaluate_ranges(body, data, operands, &facts);
        folded.map(Fact::Constant).or_else(by_ranges).unwrap_or_else(|| self.declared(function, inst.into()))
    }

    fn evaluate_ranges(&self, body: &Body, data: &InstData, operands: &[Value], facts: &[Fact]) -> Option<Fact> {
        let bits = range_bits(self.ctx, data.ty)?;
        let range = |index: usize| {
            let bits = range_bits(self.ctx, body.type_of(operands[index]))?;
            Some(facts[index].range(self.ctx).unwrap_or_else(|| Range::full(bits)))
        };
        let result = match data.op {
            Op::ICmp => return Some(Fact::Constant(bool_const(range(0)?.compare(data.int_predicate()?, &range(1)?)?))),
            Op::Trunc | Op::ZExt | Op::SExt => range(0)?.cast(data.op, bits),
            Op::Call if data.intrinsic()? <= passlens_ir::Intrinsic::UShlSat => {
                let args: SmallVec<[Range; 3]> = (0..operands.len()).map(range).collect::<Option<_>>()?;
                Range::intrinsic(data.intrinsic()?, &args, bits)
            }
            op if op.is_int_binary() => range(0)?.binary(op, data.flags, &range(1)?),
            _ => return None,
        };
        Some(Fact::of_range(self.ctx, data.ty, result))
    }
}
