//! Constants in forms that LLVM has given up.

use super::Parser;
use crate::{Body, Const, ConstData, HashMap, InstData, Op, Origin, Position, Type, Value};

/// Whether the operation can no longer be a constant expression.
pub(super) fn is_retired(op: Op) -> bool {
    use Op::*;
    !matches!(op, Add | Sub | Xor | GetElementPtr | ExtractElement | InsertElement | ShuffleVector)
        && !matches!(op, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast)
}

impl Parser<'_> {
    /// Computes them with instructions: before their user, or for a phi at the end of the block that they come from.
    pub(super) fn expand_retired_expressions(&mut self) {
        if self.retired.is_empty() {
            return;
        }
        let is_retired = |constant: Const| self.retired.contains_key(&constant);
        for body in self.definitions.values_mut().map(|definition| &mut definition.body) {
            // A phi must have one value for all its edges from a block.
            let mut expanded = HashMap::default();
            for inst in body.all_insts().collect::<Vec<_>>() {
                for index in 0..body[inst].operands().len() {
                    let data = &body[inst];
                    let Some(constant) = data.operand(index).as_const().filter(|&found| is_retired(found)) else {
                        continue;
                    };
                    let position =
                        if data.op == Op::Phi { body.end_of(data.blocks()[index]) } else { Position::Before(inst) };
                    let origin = data.origin;
                    let value = *expanded
                        .entry((position, constant))
                        .or_insert_with(|| expand(body, constant, position, origin, &is_retired));
                    body.set_operand(inst, index, value);
                }
            }
        }
    }

    /// Before LLVM 9 a constructor or destructor could leave out its third field.
    pub(super) fn upgrade_constructor_lists(&mut self) {
        let ctx = self.ctx;
        for id in ["llvm.global_ctors", "llvm.global_dtors"].map(|name| self.module.find(name)).into_iter().flatten() {
            let global = &self.module[id];
            let fields = ctx.member_type(global.value_type, 0).and_then(|entry| ctx.struct_body(entry));
            let (Some(&[priority, function]), Some(init)) =
                (fields.map(|body| &*body.fields), global.variable().and_then(|list| list.init))
            else {
                continue;
            };
            let entry = ctx.struct_type(&[priority, function, Type::PTR]);
            let widen = |&old: &Const| {
                Some(ctx.aggregate(entry, vec![ctx.member(old, 0)?, ctx.member(old, 1)?, ctx.zero(Type::PTR)]))
            };
            let entries: Vec<Const> = ctx.const_operands(init).iter().filter_map(widen).collect();
            let global = self.module.global_mut(id);
            global.value_type = ctx.array_type(entry, entries.len() as u64);
            let init = ctx.aggregate(global.value_type, entries);
            if let Some(variable) = global.variable_mut() {
                variable.init = Some(init);
            }
        }
    }
}

fn expand(
    body: &mut Body,
    constant: Const,
    position: Position,
    origin: Origin,
    is_retired: &dyn Fn(Const) -> bool,
) -> Value {
    let ctx = body.ctx.clone();
    let (ConstData::Expr(expr), true) = (ctx.const_data(constant), is_retired(constant)) else {
        return constant.into();
    };
    let operands: Vec<Value> =
        expr.operands.iter().map(|&operand| expand(body, operand, position, origin, is_retired)).collect();
    let mut data = InstData::new(expr.op, ctx.const_type(constant), &operands)
        .with_flags(expr.flags)
        .with_extra(expr.extra.clone());
    data.origin = origin;
    body.insert(position, data).into()
}
