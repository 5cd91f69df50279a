//! The values of constants, and the bytes of constant globals.

use std::rc::Rc;

use passlens_ir::{ApInt, Const, ConstData, InstData, Type, Value, print};

use super::execute::{Caveat, Family, Run};
use super::value::{Lanes, Scalar, leaves};
use super::{Modelled, unsupported};
use crate::solver::Term;

const MAX_CONSTANT_BYTES: u64 = 8192;

impl<'t> Run<'t> {
    pub fn filled(&self, ty: Type, make: impl Fn(u32) -> Scalar<'t>) -> Modelled<Lanes<'t>> {
        Ok(leaves(self.ctx, ty)?.into_iter().map(|leaf| make(self.width(leaf))).collect())
    }

    pub fn poison(&self, width: u32) -> Scalar<'t> {
        Scalar::from(self.terms.int(width, 0)).poison_if(self.terms.truth(true))
    }

    pub fn constant(&mut self, constant: Const) -> Modelled<Lanes<'t>> {
        let (ty, terms) = (self.ctx.const_type(constant), self.terms);
        let count = leaves(self.ctx, ty)?.len();
        let operands = self.ctx.const_operands(constant).iter().map(|&operand| self.constant(operand));
        let operands = operands.collect::<Modelled<Vec<_>>>()?;
        Ok(match self.ctx.const_data(constant) {
            ConstData::Int(int) => vec![terms.number(int.clone()).into()],
            ConstData::Float(float) => vec![terms.number(float.to_bits()).into()],
            ConstData::Zero => self.filled(ty, |width| terms.int(width, 0).into())?,
            ConstData::Undef => self.filled(ty, |width| self.undef(width, Family::Undef as u32).into())?,
            ConstData::Poison => self.filled(ty, |width| self.poison(width))?,
            ConstData::Splat(_) => vec![operands[0][0]; count],
            ConstData::Bytes(bytes) => bytes.iter().map(|&byte| terms.int(8, byte.into()).into()).collect(),
            ConstData::Aggregate(_) => operands.concat(),
            ConstData::Global(id) => vec![self.world.global(self.module, *id)?],
            ConstData::Expr(expr) => {
                if expr.in_range.is_some() {
                    self.note_range(constant, &operands[0]);
                }
                let values: Vec<Value> = expr.operands.iter().map(|&operand| operand.into()).collect();
                let data = InstData::new(expr.op, ty, &values).with_flags(expr.flags).with_extra(expr.extra.clone());
                self.operate(&data, operands)?
            }
            ConstData::Metadata(_) => Vec::new(),
            ConstData::InlineAsm(_) => return unsupported("inline assembly"),
            _ => return unsupported("block addresses and other special constants"),
        })
    }

    /// A target may hand on a pointer with `inrange` as its source does, but not use it itself.
    fn note_range(&mut self, constant: Const, base: &[Scalar<'t>]) {
        self.ranged_objects.extend(base.iter().map(|lane| lane.object));
        let text = print::constant(self.module, constant);
        if self.is_source {
            self.world.ranged_constants.borrow_mut().insert(text);
        } else if !self.world.ranged_constants.borrow().contains(&text) {
            self.note_always(Caveat::Reservation, "`inrange`");
        }
    }

    /// What an object holds for ever, if it is a constant global whose contents are known.
    pub fn contents(&mut self, object: Term<'t>) -> Modelled<Option<Rc<[Scalar<'t>]>>> {
        let Some(number) = object.small_value().filter(|&number| number != 0) else { return Ok(None) };
        let id = self.world.globals.borrow().get_index(number as usize - 1).and_then(|name| self.module.find(name));
        let global = id.map(|id| &self.module[id]).filter(|global| global.variable().is_some_and(|it| it.constant));
        let Some(init) = global.and_then(|global| global.definitive_init()) else { return Ok(None) };
        if !self.constant_bytes.contains_key(&number) {
            let size = self.layout.alloc_size(self.ctx.const_type(init));
            if size > MAX_CONSTANT_BYTES {
                return unsupported(format_args!("a constant of over {MAX_CONSTANT_BYTES} bytes"));
            }
            let mut bytes = vec![self.plain_byte(self.terms.number(ApInt::zero(8))); size as usize];
            self.lay_out(init, &mut bytes)?;
            self.constant_bytes.insert(number, bytes.into());
        }
        Ok(self.constant_bytes.get(&number).cloned())
    }

    fn lay_out(&mut self, constant: Const, bytes: &mut [Scalar<'t>]) -> Modelled<()> {
        let ty = self.ctx.const_type(constant);
        if !self.ctx.is_aggregate(ty) {
            let lanes = self.constant(constant)?;
            let laid_out = self.to_bytes(ty, &lanes)?;
            bytes[..laid_out.len()].copy_from_slice(&laid_out);
        } else if !self.ctx.is_zero(constant) && self.layout.store_size(ty) != 0 {
            for index in 0..self.ctx.member_count(ty).unwrap_or(0) {
                let Some(member) = self.ctx.member(constant, index) else {
                    return unsupported("an aggregate expression");
                };
                self.lay_out(member, &mut bytes[self.layout.member_offset(ty, index) as usize..])?;
            }
        }
        Ok(())
    }
}
