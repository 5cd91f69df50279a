//! Keeps one of several constants with the same contents.

use passlens_ir::{Const, ConstData, GlobalId, HashMap, IdMap, IdSet, Linkage, Module, Symbol, UnnamedAddr};

use crate::{ModuleContext, Pass, Rule, Run};

pub const PASS: Pass = Pass {
    name: "constmerge",
    summary: "Merges constants that have the same contents",
    explanation: "Two constants with the same bytes need only one place in memory, unless the program could tell from \
                  their addresses. A local constant marked unnamed_addr, such as a string literal, promises that its \
                  address means nothing, so its users get the other one.",
    run: Run::Module(run),
    rules: || vec![DUPLICATE],
};

const DUPLICATE: Rule =
    Rule::new("same-contents", "a constant whose address means nothing = any other with the same contents");

/// Constants that point to merged ones may be the same in turn, this many levels up.
const MAX_ROUNDS: usize = 4;

fn run(module: &mut Module, cx: &mut ModuleContext) {
    for _ in 0..MAX_ROUNDS {
        let pairs = duplicates(module);
        if pairs.is_empty() || !merge(module, cx, &pairs) {
            break;
        }
    }
}

/// What must be the same in two that are merged.
fn contents(module: &Module, id: GlobalId) -> Option<(Const, u32)> {
    let global = &module[id];
    let variable = global.variable().filter(|variable| variable.constant)?;
    let is_plain = global.is_exact()
        && global.section.is_none()
        && global.comdat.is_none()
        && global.partition.is_none()
        && global.thread_local.is_none()
        && variable.sanitizer.is_empty()
        && variable.code_model.is_none()
        && variable.attrs.is_empty()
        && global.metadata.iter().all(|(kind, _)| kind == Symbol::DBG);
    Some((global.definitive_init().filter(|_| is_plain)?, global.address_space))
}

/// Each with the one that stays.
fn duplicates(module: &Module) -> Vec<(GlobalId, GlobalId)> {
    let may_go = |id: GlobalId| module[id].linkage.is_local() && module[id].unnamed_addr == Some(UnnamedAddr::Global);
    let constants: Vec<_> = module.global_ids().filter_map(|id| Some((id, contents(module, id)?))).collect();
    let mut kept = HashMap::default();
    for &(id, contents) in &constants {
        let best = kept.entry(contents).or_insert(id);
        if may_go(*best) && !may_go(id) {
            *best = id;
        }
    }
    let pairs = constants.iter().map(|(id, contents)| (*id, kept[contents]));
    pairs.filter(|&(id, kept)| id != kept && may_go(id)).collect()
}

/// Whether any was merged.
#[inline(never)]
fn merge(module: &mut Module, cx: &mut ModuleContext, pairs: &[(GlobalId, GlobalId)]) -> bool {
    // What lists such as `llvm.used` or aliases name keeps its identity.
    let mut pinned = IdSet::default();
    for (_, global) in module.globals().filter(|(_, it)| it.variable().is_none() || it.linkage == Linkage::Appending) {
        global.constants().for_each(|constant| module.ctx.visit_globals(constant, &mut |id| _ = pinned.insert(id)));
    }
    let mut heirs = Heirs::default();
    let mut merged = Vec::new();
    for &(id, kept) in pairs.iter().filter(|pair| !pinned.contains(pair.0)) {
        cx.log.subject = Some(id);
        if cx.log.fire(&DUPLICATE, module[id].origin) {
            let align = |id: GlobalId| module[id].align.unwrap_or(module.layout.preferred_align(module[id].value_type));
            if align(id) > align(kept) {
                module.global_mut(kept).align = Some(align(id));
            }
            heirs.of_global[id] = Some(module.address_of(kept));
            merged.push(id);
        }
    }
    merged.iter().for_each(|&id| module.remove_global(id));
    for id in module.global_ids().collect::<Vec<_>>() {
        heirs.update(module, id);
    }
    !merged.is_empty()
}

#[derive(Default)]
struct Heirs {
    of_global: IdMap<GlobalId, Option<Const>>,
    of_constant: HashMap<Const, Const>,
}

impl Heirs {
    fn update(&mut self, module: &mut Module, id: GlobalId) {
        if let Some(old) = module[id].variable().and_then(|variable| variable.init)
            && let new = self.of(module, old)
            && new != old
            && let Some(variable) = module.global_mut(id).variable_mut()
        {
            variable.init = Some(new);
        }
        let Some(outline) = module[id].body().map(|body| body.outline()) else { return };
        for reference in &outline.references {
            let (inst, index) = (reference.inst, reference.index as usize);
            if self.of_global[reference.global].is_some()
                && let Some(old) = module.body(id)[inst].operand(index).as_const()
            {
                let new = self.of(module, old);
                module.edit_body(id, |body, _| body.set_operand(inst, index, new));
            }
        }
    }

    fn of(&mut self, module: &Module, root: Const) -> Const {
        let ctx = &module.ctx;
        let mut path = vec![root];
        while let Some(&constant) = path.last() {
            let parts = ctx.const_operands(constant);
            let depth = path.len();
            path.extend(parts.iter().filter(|part| !self.of_constant.contains_key(part)));
            if path.len() > depth {
                continue;
            }
            let new: Vec<Const> = parts.iter().map(|part| self.of_constant[part]).collect();
            let ty = ctx.const_type(constant);
            let heir = match ctx.const_data(constant) {
                &ConstData::Global(id) => self.of_global[id].unwrap_or(constant),
                _ if new == parts => constant,
                ConstData::Splat(_) => ctx.splat(ty, new[0]),
                ConstData::PtrAuth(_) => ctx.intern_const(ty, ConstData::PtrAuth(new.into())),
                ConstData::Expr(expr) => {
                    let expr = passlens_ir::ConstExpr { operands: new, ..(**expr).clone() };
                    ctx.intern_const(ty, ConstData::Expr(Box::new(expr)))
                }
                _ => ctx.aggregate(ty, new),
            };
            self.of_constant.insert(constant, heir);
            path.pop();
        }
        self.of_constant[&root]
    }
}
