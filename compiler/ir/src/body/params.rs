//! Changing which parameters a body has. The function's type and its calls are the caller's to change.

use super::{Body, Param, Uses};
use crate::{Name, Type, Value};

impl Body {
    /// It comes last.
    pub fn add_param(&mut self, ty: Type, name: Name) -> Value {
        self.revision += 1;
        self.params.push(Param { ty, name, uses: Uses::new() });
        Value::Arg(self.params.len() as u32 - 1)
    }

    /// Keeps the parameters that `order` lists. The others become poison, in debug records too.
    pub fn rearrange_params(&mut self, order: &[usize]) {
        let moved = |(index, param): (usize, &Param)| match order.iter().position(|&old| old == index) {
            Some(place) => Value::Arg(place as u32),
            None => self.ctx.poison(param.ty).into(),
        };
        let heirs: Vec<Value> = self.params.iter().enumerate().map(moved).collect();
        let update = |value: &mut Value| {
            if let Value::Arg(index) = *value {
                *value = heirs[index as usize];
            }
        };
        for slot in self.insts.values_mut() {
            slot.data.operands.iter_mut().chain(&mut slot.replaced_by).for_each(update);
        }
        let operands = self.debug_records.values_mut().flatten().flat_map(|record| &mut record.operands);
        operands.flat_map(|operand| operand.values_mut()).for_each(update);
        self.params = order.iter().map(|&old| self.params[old].clone()).collect();
        self.fingerprints.clear();
        self.revision += 1;
    }
}
