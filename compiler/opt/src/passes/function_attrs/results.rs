//! What holds of every value that a function returns.

use passlens_ir::{Attr, GlobalId, Inst, Module, Op, Type, Value};

use super::Group;
use crate::Rule;
use crate::analysis::Query;
use crate::analysis::alias::{capture_sites, underlying_objects};
use crate::analysis::range::Range;

pub const RULES: &[Rule] = &[NON_NULL, NO_ALIAS, NO_UNDEF];
const NON_NULL: Rule =
    Rule::new("nonnull-return", "a function whose every `ret` gives a pointer that is not null is nonnull");
const NO_ALIAS: Rule =
    Rule::new("noalias-return", "a function that only hands on fresh memory, and keeps no pointer to it, is noalias");
const NO_UNDEF: Rule =
    Rule::new("noundef-return", "a function whose every `ret` gives neither undef nor poison is noundef");

/// `Err` says why the attribute does not hold, if that is worth telling.
type Verdict = Result<(), Option<&'static str>>;

pub fn deduce(module: &mut Module, group: &mut Group) {
    deduce_one(module, group, &NON_NULL, Attr::NonNull, |q, value| {
        quietly(q.ctx.is_ptr(q.ty(value)) && q.is_non_zero(value))
    });
    deduce_one(module, group, &NO_ALIAS, Attr::NoAlias, |q, value| {
        quietly(q.ctx.is_ptr(q.ty(value)) && is_fresh(q, value))
    });
    deduce_one(module, group, &NO_UNDEF, Attr::NoUndef, is_defined);
}

fn quietly(holds: bool) -> Verdict {
    if holds { Ok(()) } else { Err(None) }
}

fn returns(module: &Module, id: GlobalId) -> impl Iterator<Item = Inst> {
    let body = module.body(id);
    body.blocks()
        .map(|block| body.terminator(block))
        .filter(|&last| body[last].op == Op::Ret && !body[last].operands().is_empty())
}

fn deduce_one(module: &mut Module, group: &mut Group, rule: &Rule, attr: Attr, holds: fn(Query, Value) -> Verdict) {
    let applies = |ty: Type| attr == Attr::NoUndef && ty != Type::TOKEN || module.ctx.is_ptr(ty);
    let lacks = |&id: &GlobalId| {
        let body = module.body(id);
        !module.function(id).attrs.ret.has(attr)
            && returns(module, id).next().is_some_and(|ret| applies(body.type_of(body[ret].operand(0))))
    };
    let mut candidates: Vec<GlobalId> = group.members.iter().copied().filter(lacks).collect();
    // Each round assumes the attribute of those that are left, and drops those for which it fails even so.
    let mut assumed = (group.is_recursive && !candidates.is_empty()).then(|| module.clone());
    let assume = |assumed: &mut Option<Module>, id, holds: bool| {
        if let Some(function) = assumed.as_mut().and_then(|module| module.global_mut(id).function_mut()) {
            if holds { function.attrs.ret.add(attr) } else { function.attrs.ret.remove(attr) }
        }
    };
    candidates.iter().for_each(|&id| assume(&mut assumed, id, true));
    loop {
        let count = candidates.len();
        candidates.retain(|&id| {
            let world = assumed.as_ref().unwrap_or(module);
            let body = world.body(id);
            let query = Query::new(world, world.function(id), world.body(id));
            let failure = returns(world, id)
                .find_map(|ret| Some((body[ret].origin, holds(query.at(ret), body[ret].operand(0)).err()?)));
            if let Some((origin, Some(reason))) = failure {
                group.log.subject = Some(id);
                group.log.declined(origin, || format!("The result is not marked `{}`: {reason}.", attr.name()));
            }
            if failure.is_some() {
                assume(&mut assumed, id, false);
            }
            failure.is_none()
        });
        if candidates.len() == count || !group.is_recursive {
            break;
        }
    }
    for id in candidates {
        group.declare(module, id, rule, |attrs| attrs.ret.add(attr));
    }
}

fn is_fresh(q: Query, value: Value) -> bool {
    let only_returned = |object| {
        let sites = capture_sites(q.module, q.body, object);
        sites.is_some_and(|sites| sites.iter().all(|&(site, _)| matches!(q.body[site].op, Op::Ret | Op::ICmp)))
    };
    let is_allocation = |object: Value| object.as_inst().is_some() && q.attribute(object, Attr::NoAlias).is_some();
    let choices = q.body.def_if(value, Op::Phi).map_or(std::slice::from_ref(&value), |phi| phi.operands());
    let pointers = choices.iter().filter(|&&choice| !q.ctx.is_zero(choice));
    pointers
        .flat_map(|&pointer| underlying_objects(q.module, q.body, pointer))
        .all(|object| is_allocation(object) && only_returned(object))
}

fn is_defined(q: Query, value: Value) -> Verdict {
    let attrs = &q.function.attrs;
    if attrs.function.has(Attr::SanitizeMemory) {
        return Err(Some("the memory sanitizer needs the definition and its declarations elsewhere to agree on that"));
    }
    if !q.is_never_undef_or_poison(value) {
        return Err(Some("this may return undef or poison"));
    }
    let in_range = |(start, end): (&_, &_)| {
        q.tight_range(value, false).is_subset_of(&Range::new(Clone::clone(start), Clone::clone(end)))
    };
    let keeps_promises = attrs.ret.range().is_none_or(in_range)
        && (!attrs.ret.has(Attr::NonNull) || q.is_non_zero(value))
        && attrs
            .ret
            .int(Attr::Align)
            .is_none_or(|bytes| q.known_bits(value).zero.trailing_ones() >= bytes.trailing_zeros())
        && attrs.ret.int(Attr::NoFpClass).is_none_or(|banned| u64::from(q.float_classes(value).bits()) & banned == 0);
    if keeps_promises {
        Ok(())
    } else {
        Err(Some("another of its attributes makes poison of a value that breaks it, and this one may"))
    }
}
