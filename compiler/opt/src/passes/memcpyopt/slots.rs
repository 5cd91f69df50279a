//! Temporaries on the stack that exist only to be copied.

use passlens_ir::{Align, Attr, Block, Extra, Flags, IdSet, Inst, Intrinsic, Op, Value};

use super::Copier;
use crate::Rule;
use crate::analysis::alias::{AliasAnalysis, Region, capture_sites, object_size, underlying_object};
use crate::analysis::dereferenceable::{is_dereferenceable, known_alignment};
use crate::analysis::effects::always_continues;
use crate::transform::merge::is_alias_tag;

pub const RULES: &[Rule] = &[FILL_DIRECTLY, SHARE_SLOT];

const FILL_DIRECTLY: Rule = Rule::new("fill-directly", "f(&tmp); x = tmp is f(&x), if nothing can tell x from tmp");
const SHARE_SLOT: Rule =
    Rule::new("share-slot", "a slot that starts as a copy of one that is done with can be that one");

impl Copier<'_, '_> {
    /// The stack slot that is an argument of `copy`, if it is copied whole and its address is told to nobody.
    fn private_slot(&self, copy: Inst, index: usize) -> Option<(Inst, Align)> {
        let module = self.cx.module;
        let body = &*self.body;
        let slot = body[copy].operand(index).as_inst()?;
        let (_, align) =
            body[slot].allocated().filter(|_| body.block_of(slot) == body.entry() && body[slot].flags.is_empty())?;
        let is_whole =
            object_size(module, self.cx.function, body, slot.into())? == self.region(copy, index).size.exact()?;
        (is_whole && capture_sites(module, body, slot.into())?.is_empty()).then_some((slot, align))
    }

    fn is_marker(&self, inst: Inst) -> bool {
        self.body[inst].intrinsic().is_some_and(Intrinsic::is_lifetime_marker)
    }

    /// For an access whose memory is now another, or shared with another.
    pub(super) fn forget_tags(&mut self, inst: Inst) {
        self.body.inst_mut(inst).metadata.retain(|kind, _| !is_alias_tag(kind));
        self.memory.changed(inst);
    }

    fn raise_alignment(&mut self, slot: Inst, wanted: Align) {
        if let Extra::Alloca { align, .. } = &mut self.body.inst_mut(slot).extra {
            *align = wanted.max(*align);
        }
    }

    pub(super) fn fill_destination_directly(&mut self, copy: Inst) -> Option<()> {
        let module = self.cx.module;
        let function = self.cx.function;
        let body = &*self.body;
        let temporary = body[copy].operand(1).as_inst().filter(|&slot| body.uses(slot).len() <= 8)?;
        let mut others = body.users(temporary).filter(|&user| user != copy && !self.is_marker(user));
        let call = others.next().filter(move |&call| others.next().is_none() && body[call].op == Op::Call)?;
        let (_, align) = self.private_slot(copy, 1)?;
        let (to, from, target) = (self.region(copy, 0), self.region(copy, 1), self.place(copy, 0));
        if body.block_of(call) != body.block_of(copy) || self.memory.last_write(body, copy, &from)? != call {
            return None;
        }
        let index = body[call].args().iter().position(|&arg| arg == temporary.into())?;
        let has = |attr| module.call_param_attr(&body[call], index, attr).is_some();
        // In a loop, the temporary could still hold what the last call left there.
        let before = self.memory.last_write(body, call, &from);
        let starts_fresh = has(Attr::SRet) || before.is_some_and(|inst| self.is_fresh(inst, &from));
        let is_ready = self.memory.ssa.dominators.is_available(body, target.pointer, call);
        if !starts_fresh || !is_ready || body.type_of(target.pointer) != body[temporary].ty {
            return None;
        }

        let aliases = &self.memory.aliases;
        let span = || std::iter::successors(Some(call), |&inst| body.next(inst)).take_while(|&inst| inst != copy);
        let untagged = Region { tags: Default::default(), ..to };
        let leaves_alone =
            |inst| self.memory.pay_for(body, inst).is_some() && self.memory.mod_ref(body, inst, &untagged).is_empty();
        if !span().all(leaves_alone) {
            return None;
        }
        // If the copy may not be reached, nobody must be able to see that the destination was written early.
        let object = underlying_object(module, body, target.pointer);
        let is_scratch = match object {
            Value::Arg(index) => {
                [Attr::DeadOnUnwind, Attr::Writable].iter().all(|&a| function.attrs.param(index as usize).has(a))
            }
            _ => body.def_if(object, Op::Alloca).is_some(),
        };
        let may_write_early = is_scratch
            && !aliases.can_resume(body)
            && aliases.is_private_at(body, object, call)
            && is_dereferenceable(module, function, body, (target.pointer, from.size.exact()?, Align::ONE), call);
        let reaches_copy = span().all(|inst| always_continues(module, &body[inst]));
        if !may_write_early && !reaches_copy {
            return None;
        }
        let is_aligned = target.align.max(known_alignment(module, function, body, target.pointer)) >= align;
        let slot = target.pointer.as_inst().filter(|&slot| body[slot].op == Op::Alloca);
        if !is_aligned && slot.is_none() {
            return None;
        }

        self.fire(&FILL_DIRECTLY, copy)?;
        slot.into_iter().for_each(|slot| self.raise_alignment(slot, align));
        self.body.set_operand(call, index, target.pointer);
        self.body.merge_origin(call, self.body[copy].origin);
        self.forget_tags(call);
        self.erase(copy);
        Some(())
    }

    /// The instructions that access a slot or mark its lifetime, if its address only goes through offsets.
    fn accesses_of(&self, slot: Inst) -> Option<Vec<Inst>> {
        let mut accesses = Vec::new();
        let mut work = vec![slot];
        while let Some(pointer) = work.pop() {
            for user in self.body.users(pointer) {
                match self.body[user].op {
                    Op::GetElementPtr => work.push(user),
                    Op::Load | Op::Store | Op::Call | Op::Invoke
                        if !self.body[user].flags.contains(Flags::VOLATILE) =>
                    {
                        accesses.push(user);
                    }
                    _ => return None,
                }
            }
        }
        Some(accesses)
    }

    /// The blocks that can start after `block` has run, unless there are very many.
    fn blocks_after(&self, block: Block) -> Option<IdSet<Block>> {
        let mut later = IdSet::default();
        let mut work = vec![block];
        self.memory.budget.start_question();
        while let Some(block) = work.pop() {
            self.memory.budget.spend(1)?;
            work.extend(self.body.successors(block).iter().filter(|&&next| later.insert(next)));
        }
        Some(later)
    }

    pub(super) fn share_slot(&mut self, copy: Inst) -> Option<()> {
        let ((new, align), (old, _)) = (self.private_slot(copy, 0)?, self.private_slot(copy, 1)?);
        let body = &*self.body;
        let block = self.body.block_of(copy);
        let (new_accesses, old_accesses) = (self.accesses_of(new)?, self.accesses_of(old)?);
        let is_real = |&&inst: &&Inst| inst != copy && !self.is_marker(inst);
        let follows = |&inst: &Inst| self.memory.ssa.dominators.is_available(body, copy.into(), inst);
        if body[new].ty != body[old].ty || !new_accesses.iter().filter(is_real).all(follows) {
            return None;
        }
        let later = self.blocks_after(block).filter(|later| !later.contains(block))?;
        let is_over = |inst: &Inst| !later.contains(body.block_of(*inst)) && !follows(inst);
        if !old_accesses.iter().filter(is_real).all(is_over) {
            return None;
        }
        self.fire(&SHARE_SLOT, copy)?;
        self.body.erase(copy);
        for inst in new_accesses.into_iter().chain(old_accesses) {
            if self.is_marker(inst) { self.body.erase(inst) } else { self.forget_tags(inst) }
        }
        let (first, second) = if self.body.comes_before(old, new) { (old, new) } else { (new, old) };
        self.raise_alignment(first, self.body[old].allocated()?.1.max(align));
        self.body.replace(second, first);
        // What was known about the two objects is void.
        self.memory.aliases = AliasAnalysis::new(self.memory.aliases.module, self.memory.aliases.function);
        Some(())
    }
}
