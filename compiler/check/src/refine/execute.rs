//! Runs one function on symbolic inputs, along all its paths at once.
//!
//! Blocks run in reverse postorder, and the paths that reach one are merged. A back edge leads to the next round.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{Block, Body, Context, DataLayout, HashMap, Id, Inst, InstData, Module, Op, Type, Value};

use super::annotations::Annotation;
use super::calls::{CALL_BITS, Event, Reply, Throw};
use super::memory::{MemoryState, Write};
use super::promises::Access;
use super::value::{Lanes, Scalar, choose_lanes, leaves};
use super::world::World;
use super::{Modelled, Side, Unsupported, unsupported};
use crate::solver::{Kind, Role, Term, Terms};

const MAX_INSTRUCTIONS: usize = 3000;
const MAX_TERMS: usize = 400_000;

/// The parts that a variable of a run can play.
#[derive(Clone, Copy)]
pub enum Family {
    Undef,
    Frozen,
    Nan,
    Looseness,
    Library,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caveat {
    /// The run is not followed further, which forbids both verdicts.
    LoopBound,
    Cut,
    /// The run may do more than the model says, which forbids a proof.
    Reservation,
    /// The model may be wrong in a way that forbids a refutation.
    Doubt,
}

pub struct Noted<'t> {
    pub caveat: Caveat,
    pub condition: Term<'t>,
    pub reason: String,
}

pub struct Register<'t> {
    pub lanes: Lanes<'t>,
    /// Its `undef` variables have been given out, so the next use needs others.
    is_used: Cell<bool>,
}

#[derive(Clone)]
pub struct State<'t> {
    /// When the run gets here.
    pub path: Term<'t>,
    /// One for each instruction, then the arguments.
    registers: Vec<Option<Rc<Register<'t>>>>,
    pub memory: MemoryState<'t>,
    /// How many calls with effects have been made, with the least and the most that it can be.
    pub calls: Term<'t>,
    pub call_range: (u32, u32),
}

impl<'t> State<'t> {
    /// No run takes both paths.
    fn merge(&mut self, other: Self) {
        let condition = self.path;
        for (ours, theirs) in self.registers.iter_mut().zip(other.registers) {
            *ours = ours.take().zip(theirs).map(|(ours, theirs)| {
                if Rc::ptr_eq(&ours, &theirs) {
                    return ours;
                }
                let is_used = Cell::new(ours.is_used.get() || theirs.is_used.get());
                Rc::new(Register { lanes: choose_lanes(condition, &ours.lanes, &theirs.lanes), is_used })
            });
        }
        self.memory.merge(condition, other.memory);
        self.calls = condition.choose(self.calls, other.calls);
        self.call_range = (self.call_range.0.min(other.call_range.0), self.call_range.1.max(other.call_range.1));
        self.path = self.path | other.path;
    }
}

pub struct Run<'t> {
    pub world: Rc<World<'t>>,
    pub terms: &'t Terms,
    pub is_source: bool,
    pub side: Side<'t>,
    pub module: &'t Module,
    pub ctx: &'t Context,
    pub layout: &'t DataLayout,
    pub body: &'t Body,
    pub state: State<'t>,
    /// By round and by rank in reverse postorder.
    pending: BTreeMap<(u32, usize), (Block, State<'t>)>,
    ranks: HashMap<Block, usize>,
    position: (u32, usize),

    /// When the behaviour is undefined.
    pub undefined: Vec<Term<'t>>,
    pub caveats: Vec<Noted<'t>>,
    /// Of all returns together. The result is in the last register.
    pub exit: Option<State<'t>>,
    pub events: Vec<Event<'t>>,
    pub total_calls: Term<'t>,
    /// Of all calls together that write nothing, and unwind.
    pub throw: Option<Throw<'t>>,
    /// The callee of each call that has no model, and how it is called.
    pub call_settings: Vec<(Term<'t>, Vec<Annotation>)>,
    /// How many calls have been met that must keep their place in the control flow.
    pub pinned_calls: u32,
    /// For a parameter with promises, when code outside the function has been given it.
    pub lent: BTreeMap<usize, Term<'t>>,
    /// Those into which a constant with `inrange` points.
    pub ranged_objects: Vec<Term<'t>>,
    pub writes: Vec<Write<'t>>,
    pub accesses: Vec<Access<'t>>,
    /// The `alloca` that made each local.
    pub allocas: HashMap<u64, Inst>,
    pub constant_bytes: HashMap<u64, Rc<[Scalar<'t>]>>,
    /// For a float that may be one of several NaNs, the same with the usual NaN.
    pub plain_floats: HashMap<Term<'t>, Term<'t>>,
    /// For the replay: each instruction's value and each call's reply, with the path on which it ran.
    pub results: Vec<(Inst, Term<'t>, Rc<Register<'t>>)>,
    pub replies: Vec<Reply<'t>>,
}

impl<'t> Run<'t> {
    pub fn new(world: Rc<World<'t>>, is_source: bool) -> Modelled<Self> {
        let (terms, side) = (world.terms, world.sides[usize::from(!is_source)]);
        let (module, body, calls) = (side.module, side.module.body(side.function), terms.int(CALL_BITS, 0));
        if body.size() > MAX_INSTRUCTIONS {
            return unsupported(format_args!("a function of over {MAX_INSTRUCTIONS} instructions"));
        }
        let registers = vec![None; body.inst_id_bound() + body.params().len() + 1];
        let state =
            State { path: terms.truth(true), registers, memory: MemoryState::default(), calls, call_range: (0, 0) };
        let ranks = reverse_postorder(body).into_iter().zip(0..).collect();
        let (ctx, layout) = (&*module.ctx, &*module.layout);
        let (pending, position, undefined, caveats, exit, events, writes, accesses) = Default::default();
        let (allocas, constant_bytes, plain_floats, results, replies) = Default::default();
        let mut run = Self {
            world,
            terms,
            is_source,
            side,
            module,
            ctx,
            layout,
            body,
            state,
            pending,
            ranks,
            position,
            undefined,
            caveats,
            exit,
            events,
            total_calls: calls,
            throw: None,
            call_settings: Vec::new(),
            pinned_calls: 0,
            lent: BTreeMap::new(),
            ranged_objects: Vec::new(),
            writes,
            accesses,
            allocas,
            constant_bytes,
            plain_floats,
            results,
            replies,
        };
        run.execute_function()?;
        Ok(run)
    }

    fn execute_function(&mut self) -> Modelled<()> {
        self.note_function_attributes()?;
        for index in 0..self.body.params().len() {
            let lanes = self.argument(index)?;
            self.define(self.body.inst_id_bound() + index, lanes);
        }
        self.pending.insert((0, 0), (self.body.entry(), self.state.clone()));
        while let Some((position, (block, state))) = self.pending.pop_first() {
            (self.position, self.state) = (position, state);
            if let Err(unsupported) = self.execute_block(block) {
                self.note(Caveat::Cut, self.terms.truth(true), unsupported.reason());
            }
            self.check_size()?;
        }
        self.check_exclusive_arguments();
        Ok(())
    }

    pub fn check_size(&self) -> Modelled<()> {
        if self.terms.count() > MAX_TERMS || self.terms.requests() > self.world.max_requests {
            unsupported("a function that makes so large a formula")
        } else {
            Ok(())
        }
    }

    fn execute_block(&mut self, block: Block) -> Modelled<()> {
        let body = self.body;
        for inst in body.insts(block) {
            let data = &body[inst];
            if self.state.path.is_false() {
                break;
            }
            self.note_metadata(data);
            if data.op == Op::Phi {
                continue;
            }
            self.check_size()?;
            leaves(self.ctx, data.ty)?;
            if !data.op.is_terminator() || data.op == Op::Invoke {
                let path = self.state.path;
                let lanes = self.execute(inst, data)?;
                let register = self.define(inst.index(), lanes);
                self.results.push((inst, path, register));
            }
            if data.op.is_terminator() {
                self.leave(block, data)?;
            }
        }
        Ok(())
    }

    fn leave(&mut self, block: Block, data: &InstData) -> Modelled<()> {
        let always = self.terms.truth(true);
        match data.op {
            Op::Unreachable => self.undefined_if(always),
            Op::Ret => {
                let result = data.operands().first().map_or(Ok(Vec::new()), |&value| self.value(value))?;
                let result = self.returned(result)?;
                self.define(self.state.registers.len() - 1, result);
                let mut state = self.state.clone();
                state.registers.drain(..state.registers.len() - 1);
                self.exit.take().into_iter().for_each(|earlier| state.merge(earlier));
                self.exit = Some(state);
            }
            Op::Br | Op::Invoke if data.as_conditional_branch().is_none() => {
                self.follow(block, data.blocks()[0], always)?
            }
            Op::Br | Op::Switch => {
                let condition = self.value(data.operand(0))?[0];
                let condition = self.definite(condition).bits;
                let mut cases = vec![condition];
                if data.op == Op::Switch {
                    cases = data
                        .cases()
                        .map(|(case, _)| Ok(condition.equals(self.value(case)?[0].bits)))
                        .collect::<Modelled<_>>()?;
                }
                let otherwise = !self.terms.any(cases.iter().copied());
                cases.insert(if data.op == Op::Br { 1 } else { 0 }, otherwise);
                data.blocks().iter().zip(cases).try_for_each(|(&target, taken)| self.follow(block, target, taken))?;
            }
            op => return unsupported(format_args!("`{}`", op.name())),
        }
        Ok(())
    }

    fn follow(&mut self, from: Block, target: Block, taken: Term<'t>) -> Modelled<()> {
        let (body, rank, path) = (self.body, self.ranks[&target], self.state.path & taken);
        let round = self.position.0 + u32::from(rank <= self.position.1);
        if path.is_false() {
            return Ok(());
        }
        if round > self.world.scope.bound {
            self.note(Caveat::LoopBound, taken, "a loop goes on for too long");
            return Ok(());
        }
        let before = self.state.clone();
        self.state.path = path;
        let incoming = body.phis(target).map(|phi| {
            let lanes =
                self.value(body[phi].incoming_from(from).ok_or(Unsupported("a phi without a value".into()))?)?;
            Ok((phi, self.apply_fast_math(&body[phi], &[], lanes)))
        });
        let incoming = incoming.collect::<Modelled<Vec<_>>>();
        for (phi, lanes) in incoming.iter().flatten() {
            let register = self.define(phi.index(), lanes.clone());
            self.results.push((*phi, path, register));
        }
        let mut state = std::mem::replace(&mut self.state, before);
        incoming?;
        self.pending.remove(&(round, rank)).into_iter().for_each(|(_, earlier)| state.merge(earlier));
        self.pending.insert((round, rank), (target, state));
        Ok(())
    }

    fn define(&mut self, register: usize, lanes: Lanes<'t>) -> Rc<Register<'t>> {
        self.state.registers[register].insert(Rc::new(Register { lanes, is_used: Cell::new(false) })).clone()
    }

    pub fn result(&self) -> &[Scalar<'t>] {
        self.exit.as_ref().and_then(|exit| exit.registers[0].as_ref()).map_or(&[], |register| &register.lanes)
    }

    /// One use of a value.
    pub fn value(&mut self, value: Value) -> Modelled<Lanes<'t>> {
        let index = match value {
            Value::Const(constant) => return self.constant(constant),
            Value::Inst(inst) => inst.index(),
            Value::Arg(index) => self.body.inst_id_bound() + index as usize,
        };
        let Some(register) = &self.state.registers[index] else { return unsupported("a use before its definition") };
        Ok(if register.is_used.replace(true) { self.renew(&register.lanes, true) } else { register.lanes.clone() })
    }

    pub fn width(&self, ty: Type) -> u32 {
        self.layout.size_in_bits(self.ctx.scalar_type(ty)) as u32
    }

    pub fn undef(&self, width: u32, family: u32) -> Term<'t> {
        self.terms.variable(width, Role { universal: self.is_source, undef: true }, family)
    }

    /// A value that the run picks once.
    pub fn choice(&self, width: u32, family: Family) -> Term<'t> {
        self.terms.variable(width, Role { universal: self.is_source, undef: false }, family as u32)
    }

    /// A choice that is made anew whenever an `undef` in the inputs is.
    pub fn choice_after(&self, inputs: &[Term<'t>], width: u32, family: Family) -> Term<'t> {
        if inputs.iter().any(|input| input.has_undef()) {
            self.undef(width, family as u32)
        } else {
            self.choice(width, family)
        }
    }

    /// The same with new variables for its `undef`, which stay `undef` or are picked once.
    pub fn renew(&self, lanes: &[Scalar<'t>], undef: bool) -> Lanes<'t> {
        let mut done = HashMap::default();
        let fresh = |old: Term<'t>, rebuilt| match old.kind() {
            Kind::Variable { role, family, .. } => self.terms.variable(old.width(), Role { undef, ..role }, family),
            _ => rebuilt,
        };
        lanes.iter().map(|lane| lane.map(|part| part.rewrite(&mut done, Term::has_undef, fresh))).collect()
    }

    /// Makes poison and `undef` undefined behaviour, and gives the one value that is left.
    pub fn definite(&mut self, mut value: Scalar<'t>) -> Scalar<'t> {
        while let Some((flag, varying)) = plainly_undef(value.bits) {
            self.undefined_if(flag);
            let mut done = HashMap::from_iter([(varying, varying.operand(2))]);
            value = value.map(|part| part.rewrite(&mut done, Term::has_undef, |_, rebuilt| rebuilt));
            value.object =
                value.object.parts(Kind::Choose).filter(|it| it[0] == flag).map_or(value.object, |[_, _, it]| it);
        }
        let [first, second] = [(); 2].map(|()| self.renew(&[value], false)[0]);
        self.undefined_if(first.poison | !first.bits.equals(second.bits) | !first.object.equals(second.object));
        Scalar { poison: self.terms.truth(false), ..first }
    }

    pub fn undefined_if(&mut self, condition: Term<'t>) {
        self.undefined.push(self.state.path & condition);
    }

    /// For undefined behaviour that the interpreter cannot see.
    pub fn promise_broken_if(&mut self, condition: Term<'t>) {
        self.undefined_if(condition);
        self.note(Caveat::Doubt, condition, "an attribute promises more than is known");
    }

    pub fn note(&mut self, caveat: Caveat, condition: Term<'t>, reason: impl Into<String>) {
        let condition = self.state.path & condition;
        if !condition.is_false() {
            self.caveats.push(Noted { caveat, condition, reason: reason.into() });
        }
    }

    pub fn doubt(&mut self, what: &str) {
        self.note(Caveat::Doubt, self.terms.truth(true), format!("the checker does not model {what} exactly"));
    }

    /// Something that may make the run undefined has been passed over.
    pub fn overlook(&mut self, what: &str) {
        self.note_always(self.overlooking(), what);
    }

    pub fn overlooking(&self) -> Caveat {
        if self.is_source { Caveat::Doubt } else { Caveat::Reservation }
    }

    pub fn note_always(&mut self, caveat: Caveat, what: &str) {
        self.note(caveat, self.terms.truth(true), Unsupported(what.into()).reason());
    }
}

/// Finds an argument that, if its flag says that it is `undef`, lets `term` have several values.
fn plainly_undef(mut term: Term<'_>) -> Option<(Term<'_>, Term<'_>)> {
    while term.has_undef() {
        let operands = term.operands();
        match (term.kind(), &operands[..]) {
            (Kind::Choose, &[flag, undef, rest]) if undef.is_variable() && undef.has_undef() => {
                return (flag.is_variable() && !flag.has_undef() && !rest.has_undef()).then_some((flag, term));
            }
            (Kind::Not, &[inner]) => term = inner,
            (Kind::Add | Kind::Xor, &[a, b]) if a.has_undef() != b.has_undef() => {
                term = if a.has_undef() { a } else { b }
            }
            (Kind::Equal, &[a, b]) if a.has_undef() != b.has_undef() => term = if a.has_undef() { a } else { b },
            _ => break,
        }
    }
    None
}
