//! Alias analysis: whether two accesses can touch the same byte, and what an instruction may do to a location.
//!
//! A value that both sides mention is taken to be the same on both, so an answer holds within one iteration of a
//! loop. It holds across iterations if one location is invariant, or if both have the size [`Size::Anywhere`].

mod address;
mod calls;
mod capture;
mod location;
mod objects;
pub mod tbaa;

use std::cell::{Cell, OnceCell, RefCell};

pub use address::*;
pub use calls::*;
pub use capture::*;
pub use location::*;
pub use objects::*;
use passlens_ir::{
    AtomicOrdering, Attr, Block, Body, CallConv, CaptureParts, ConstData, Function, HashMap, IdSet, Inst, InstData,
    Intrinsic, MdNode, ModRef, Module, Op, Value,
};

use super::effects::{may_synchronize, memory_access};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    No,
    May,
    /// They start at the same address.
    Must,
}

/// Where an object's address has got out.
struct Escapes {
    cfg_revision: u64,
    sites: Vec<Inst>,
    /// The blocks that can start after a site has run. `None` stands for all.
    later_blocks: Option<IdSet<Block>>,
}

/// Make one for each run of a pass. It stays right while the body is edited, so long as no edit lets a pointer escape.
pub struct AliasAnalysis<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    escapes: RefCell<HashMap<Value, Escapes>>,
    type_answers: RefCell<HashMap<(MdNode, MdNode), bool>>,
    /// How many more blocks may be walked to learn what follows an escape.
    walk_budget: Cell<usize>,
    can_resume: OnceCell<bool>,
}

impl<'a> AliasAnalysis<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        let walk_budget = Cell::new(200_000);
        Self {
            module,
            function,
            escapes: RefCell::default(),
            type_answers: RefCell::default(),
            walk_budget,
            can_resume: OnceCell::new(),
        }
    }

    pub fn alias(&self, body: &Body, a: &Location, b: &Location) -> Alias {
        self.region_alias(body, &a.region(self.module, body), &b.region(self.module, body))
    }

    /// What `inst` may do to `location`. An atomic operation that orders other accesses does both.
    pub fn mod_ref(&self, body: &Body, inst: Inst, location: &Location) -> ModRef {
        self.region_mod_ref(body, inst, &location.region(self.module, body))
    }

    pub fn region_alias(&self, body: &Body, a: &Region, b: &Region) -> Alias {
        if a.size.limit() == Some(0) || b.size.limit() == Some(0) {
            return Alias::No;
        }
        let apart = if a.address.base != b.address.base {
            self.tags_exclude(a.tags, b.tags) || self.in_different_objects(body, a, b)
        } else if a.size == Size::Anywhere || b.size == Size::Anywhere {
            self.tags_exclude(a.tags, b.tags)
        } else {
            // A sure overlap outranks the types, as programs that pun through a union expect.
            match a.address.distance_from(&b.address) {
                Some(0) => return Alias::Must,
                Some(gap) => if gap > 0 { b } else { a }.size.limit().is_some_and(|size| size <= gap.unsigned_abs()),
                None => {
                    a.address.stays_clear_of(a.size.limit(), &b.address, b.size.limit())
                        || self.tags_exclude(a.tags, b.tags)
                }
            }
        };
        if apart { Alias::No } else { Alias::May }
    }

    pub fn region_mod_ref(&self, body: &Body, inst: Inst, region: &Region) -> ModRef {
        let data = &body[inst];
        let effect = match data.op {
            Op::Call | Op::Invoke | Op::CallBr => self.call_mod_ref(body, inst, region),
            Op::Fence if self.is_hidden_at(body, region, inst) => ModRef::empty(),
            _ => match Location::of(self.module, body, data) {
                Some(accessed) => return self.access_mod_ref(body, inst, &accessed.region(self.module, body), region),
                None => memory_access(self.module, data),
            },
        };
        self.sparing_constants(body, data, region, effect)
    }

    /// The same for a load, store or atomic operation whose own region is at hand.
    pub fn access_mod_ref(&self, body: &Body, inst: Inst, accessed: &Region, region: &Region) -> ModRef {
        let data = &body[inst];
        let strongest = data.access().map(|access| access.ordering.max(access.failure_ordering)).unwrap_or_default();
        let effect = match () {
            () if strongest > AtomicOrdering::Monotonic && !self.is_hidden_at(body, region, inst) => ModRef::all(),
            () if self.region_alias(body, accessed, region) == Alias::No => return ModRef::empty(),
            () => memory_access(self.module, data),
        };
        self.sparing_constants(body, data, region, effect)
    }

    fn sparing_constants(&self, body: &Body, inst: &InstData, region: &Region, mut effect: ModRef) -> ModRef {
        if effect.contains(ModRef::WRITE) && self.is_constant_memory(body, region.address.base) {
            let object = underlying_object(self.module, body, region.address.base);
            effect.set(ModRef::WRITE, self.is_shared_at(object, inst));
        }
        effect
    }

    /// Whether nothing can write the memory while the function runs.
    pub fn is_constant_memory(&self, body: &Body, pointer: Value) -> bool {
        match underlying_object(self.module, body, pointer) {
            Value::Arg(index) => {
                let attrs = self.function.attrs.param(index as usize);
                attrs.has(Attr::NoAlias) && attrs.has(Attr::ReadOnly)
            }
            object => {
                self.module.ctx.as_global(object).and_then(|id| self.module[id].variable()).is_some_and(|v| v.constant)
            }
        }
    }

    /// Whether only pointers derived from `object` can reach its memory, up to and including `at`.
    pub fn is_private_at(&self, body: &Body, object: Value, at: Inst) -> bool {
        if !is_function_local(self.module, self.function, body, object) {
            return false;
        }
        let mut known = self.escapes.borrow_mut();
        let is_current = |escapes: &Escapes| {
            escapes.later_blocks.is_none()
                || escapes.cfg_revision == body.cfg_revision() && escapes.sites.iter().all(|&site| body.contains(site))
        };
        if !known.get(&object).is_some_and(is_current) {
            known.insert(object, self.find_escapes(body, object));
        }
        let escapes = &known[&object];
        let block = body.block_of(at);
        escapes.later_blocks.as_ref().is_some_and(|later| !later.contains(block))
            && escapes.sites.iter().all(|&site| body.block_of(site) != block || body.comes_before(at, site))
    }

    fn find_escapes(&self, body: &Body, object: Value) -> Escapes {
        let cfg_revision = body.cfg_revision();
        let everywhere = Escapes { cfg_revision, sites: Vec::new(), later_blocks: None };
        let Some(captures) = capture_sites(self.module, body, object) else { return everywhere };
        let leaks = captures.into_iter().filter(|(_, parts)| parts.intersects(CaptureParts::PROVENANCE));
        let sites: Vec<Inst> = leaks.map(|(site, _)| site).collect();
        let mut work: Vec<Block> = sites.iter().map(|&site| body.block_of(site)).collect();
        let mut later = IdSet::default();
        while let Some(block) = work.pop() {
            let Some(left) = self.walk_budget.get().checked_sub(1) else { return everywhere };
            self.walk_budget.set(left);
            work.extend(body.successors(block).iter().filter(|&&next| later.insert(next)));
        }
        Escapes { cfg_revision, sites, later_blocks: Some(later) }
    }

    fn is_hidden_at(&self, body: &Body, region: &Region, at: Inst) -> bool {
        let objects = underlying_objects(self.module, body, region.address.base);
        objects.into_iter().all(|object| self.is_private_at(body, object, at) && !self.is_shared_at(object, &body[at]))
    }

    /// `noalias` speaks of one thread. Others that run the same code get the same argument, as a GPU's work-items do.
    fn is_shared_at(&self, object: Value, inst: &InstData) -> bool {
        let Value::Arg(index) = object else { return false };
        !self.function.attrs.param(index as usize).has(Attr::ByVal) && self.meets_other_threads(inst)
    }

    /// A fence, an atomic access that orders others, or a call that can hold a barrier.
    fn meets_other_threads(&self, inst: &InstData) -> bool {
        let is_kernel = matches!(self.function.conv, CallConv::AMDGPU_KERNEL | CallConv::SPIR_KERNEL);
        let runs_in_step = is_kernel || self.function.attrs.function.has(Attr::Convergent);
        let can_be_barrier =
            || inst.intrinsic() == Some(Intrinsic::Other) || self.module.call_has(inst, Attr::Convergent);
        (!inst.op.is_call() || runs_in_step || can_be_barrier()) && may_synchronize(self.module, inst)
    }

    /// Whether a call that does not return can land in this function again, at a `setjmp`, and so see its objects.
    pub fn can_resume(&self, body: &Body) -> bool {
        let returns_twice =
            |inst: Inst| body[inst].op.is_call() && self.module.call_has(&body[inst], Attr::ReturnsTwice);
        *self.can_resume.get_or_init(|| body.all_insts().any(returns_twice))
    }

    fn tags_exclude(&self, a: Tags, b: Tags) -> bool {
        let ctx = &self.module.ctx;
        let types_differ = a.tbaa.zip(b.tbaa).is_some_and(|(a, b)| {
            a != b && !*self.type_answers.borrow_mut().entry((a, b)).or_insert_with(|| tbaa::types_may_alias(ctx, a, b))
        });
        types_differ
            || tbaa::scopes_exclude(ctx, a.scopes, b.excluded_scopes)
            || tbaa::scopes_exclude(ctx, b.scopes, a.excluded_scopes)
    }

    fn in_different_objects(&self, body: &Body, a: &Region, b: &Region) -> bool {
        let [left, right] = [a, b].map(|region| underlying_objects(self.module, body, region.address.base));
        let differ = |x, y| x != y && (self.excludes(body, x, y, b.size) || self.excludes(body, y, x, a.size));
        left.iter().all(|&x| right.iter().all(|&y| differ(x, y)))
    }

    /// Whether an access of `size` through `other` cannot be to `object`.
    fn excludes(&self, body: &Body, object: Value, other: Value, size: Size) -> bool {
        let (module, function) = (self.module, self.function);
        if module.ctx.as_const_data(object) == Some(&ConstData::Zero) {
            return body.type_of(object) == passlens_ir::Type::PTR
                && !function.attrs.function.has(Attr::NullPointerIsValid);
        }
        if !is_identified(module, function, body, object) {
            return module.ctx.is_undef_or_poison(object);
        }
        let unrelated = match other {
            _ if is_identified(module, function, body, other) => true,
            Value::Arg(_) | Value::Const(_) => !object.is_const(),
            Value::Inst(source) => {
                matches!(body[source].op, Op::Load | Op::Call | Op::Invoke | Op::IntToPtr | Op::ExtractValue)
                    && derived_from(module, body, other).is_none()
                    && self.is_private_at(body, object, source)
            }
        };
        let too_small = |bytes| object_size(module, function, body, object).is_some_and(|whole| whole < bytes);
        unrelated || size.exact().is_some_and(too_small)
    }
}
