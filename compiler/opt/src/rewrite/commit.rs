//! Carries out a plan.

use passlens_ir::{
    Align, Body, Global, GlobalId, GlobalKind, Inst, InstData, Linkage, Module, Name, Op, Position, UnnamedAddr, Value,
    Variable,
};

use super::plan::{Edit, NewGlobal, Plan, Planned, Steps};
use crate::PassContext;
use crate::analysis::poison::drop_poisoning_annotations;
use crate::passes::inferattrs::standard_attributes;
use crate::transform::merge::{Placement, cover_load, merge_promises};
use crate::transform::weights::{branch_weights, set_branch_weights};

impl Plan<'_> {
    pub fn into_steps(self) -> Steps {
        self.steps
    }
}

impl Steps {
    /// Replaces `root` by `result`, and tells `revisit` of each instruction that a rule may now see differently.
    pub fn commit(mut self, cx: &PassContext, body: &mut Body, root: Inst, result: Value, revisit: &mut Vec<Inst>) {
        let module = cx.module;
        let live = self.live(result);
        let here = match body[root].op {
            Op::Phi => body.after_phis(body.block_of(root)).unwrap_or(Position::Before(root)),
            _ => Position::Before(root),
        };
        let mut made: Vec<Value> = Vec::with_capacity(live.len());
        let (planned, edits) = (std::mem::take(&mut self.planned), std::mem::take(&mut self.edits));
        let actual = |made: &[Value], value| self.index_of(value).map_or(value, |index| made[index]);
        for (planned, is_live) in planned.into_iter().zip(live) {
            made.push(if let Some(NewGlobal::String(bytes)) = &planned.global {
                add_string(module, cx.function_id, bytes)
            } else if is_live {
                let data =
                    with_callee(module, &planned, planned.data.mapped(|value| actual(&made, value), |block| block));
                let inst = body.build_at(planned.position.unwrap_or(here), root).insert(data);
                revisit.push(inst);
                inst.into()
            } else {
                Value::FALSE
            });
        }
        revisit.push(root);
        let last = (result != root.into()).then_some(Edit::Replace(root, result));
        for edit in edits.into_iter().chain(last) {
            match edit {
                Edit::SetOperand(inst, index, value) => Edit::SetOperand(inst, index, actual(&made, value)),
                Edit::Replace(inst, value) => Edit::Replace(inst, actual(&made, value)),
                other => other,
            }
            .apply(body, revisit);
        }
    }
}

fn add_string(module: &Module, function: GlobalId, bytes: &[u8]) -> Value {
    let contents = module.ctx.byte_array(bytes);
    let variable = Variable { constant: true, init: Some(contents), ..Variable::default() };
    let mut string = Global::new(Name::None, module.ctx.const_type(contents), GlobalKind::Variable(variable));
    string.linkage = Linkage::Private;
    string.unnamed_addr = Some(UnnamedAddr::Global);
    string.align = Some(Align::ONE);
    module.address_of(module.add_constant_for(function, "str", string)).into()
}

fn with_callee(module: &Module, planned: &Planned, mut data: InstData) -> InstData {
    let Some(call) = data.call().filter(|_| data.callee().is_some_and(|callee| module.ctx.is_poison(callee))) else {
        return data;
    };
    let callee = match (call.intrinsic, &planned.global, module.ctx.signature(call.signature)) {
        (Some(intrinsic), _, Some(signature)) => Some(module.declare_intrinsic(intrinsic, data.ty, &signature.params)),
        (_, Some(NewGlobal::Callee(name)), _) => {
            module.declare_function(name, call.signature, standard_attributes(module, name, data.args().len()))
        }
        _ => None,
    };
    let Some(callee) = callee else { return data };
    let operands = [data.args(), &[module.address_of(callee).into()]].concat();
    if let Some(call) = data.call_mut() {
        call.conv = module.function(callee).conv;
    }
    data.with_operands(&operands)
}

/// A value that loses a use may die, and its last user may now absorb it.
fn release(body: &Body, value: Value, revisit: &mut Vec<Inst>) {
    if let Value::Inst(inst) = value {
        revisit.push(inst);
        if body.uses(inst).len() == 2 {
            revisit.extend(body.users(inst));
        }
    }
}

impl Edit {
    pub fn apply(self, body: &mut Body, revisit: &mut Vec<Inst>) {
        let inst = match self {
            Self::SetOperand(inst, ..) | Self::SetFlags(inst, _) | Self::SetExtra(inst, _) => inst,
            Self::DropPromises(inst) | Self::SwapSides(inst) | Self::Merge(_, inst) | Self::Cover(_, inst) => inst,
            Self::Replace(inst, _) | Self::Move(inst, _) | Self::Erase(inst) => inst,
        };
        revisit.push(inst);
        revisit.extend(body.users(inst));
        if matches!(self, Self::Replace(..) | Self::Erase(_) | Self::Move(..)) {
            body[inst].operands().iter().for_each(|&operand| release(body, operand, revisit));
        }
        match self {
            Self::SetOperand(_, index, value) => {
                release(body, body[inst].operand(index), revisit);
                body.set_operand(inst, index, value);
            }
            Self::SetFlags(_, flags) => body.inst_mut(inst).flags = flags,
            Self::SetExtra(_, extra) => body.inst_mut(inst).extra = extra,
            Self::DropPromises(_) => drop_poisoning_annotations(body.inst_mut(inst)),
            Self::SwapSides(_) => swap_sides(body, inst),
            Self::Merge(removed, _) => merge_promises(body, inst, removed, Placement::Stays),
            Self::Cover(removed, _) => cover_load(body, inst, removed),
            Self::Replace(_, value) => body.replace(inst, value),
            Self::Move(_, position) => body.move_inst(inst, position),
            Self::Erase(_) => body.erase(inst),
        }
    }
}

fn swap_sides(body: &mut Body, inst: Inst) {
    if let Some((_, if_true, if_false)) = body[inst].as_conditional_branch() {
        body.set_block(inst, 0, if_false);
        body.set_block(inst, 1, if_true);
    } else {
        body.swap_operands(inst, 1, 2);
    }
    if let Some(&[first, second]) = branch_weights(body, inst).as_deref() {
        set_branch_weights(body, inst, Some(&[second, first]));
    }
}
