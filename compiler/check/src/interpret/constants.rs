//! Gives globals their addresses and first contents, and evaluates constants.

use passlens_ir::{Align, ApInt, Const, ConstData, GlobalId, GlobalKind, InstData, Linkage, Type, Value};

use super::memory::Place;
use super::value::check_fits_register;
use super::{Byte, Machine, ObjectKind, Provenance, Result, Scalar, Val, unsupported};

/// How long a chain of aliases may be.
const MAX_ALIASES: u32 = 64;

impl Machine<'_> {
    /// Makes `id` name an object that the caller has made and filled. Only before anything runs.
    pub fn bind_global(&mut self, id: GlobalId, pointer: Scalar) {
        self.globals[id] = Some(pointer);
    }

    /// Fills an object that the caller has made.
    pub fn initialise(&mut self, pointer: Scalar, init: Const) -> Result<()> {
        self.uninitialised.push((pointer, init));
        self.initialise_globals()
    }

    /// Globals are made when they are first mentioned, and filled afterwards, since they can mention each other.
    pub(super) fn initialise_globals(&mut self) -> Result<()> {
        while let Some((pointer, init)) = self.uninitialised.pop() {
            if let Some(place) = self.memory.place(&pointer, 0) {
                let size = self.memory.object(place.slot).size as usize;
                self.memory.overwrite(place, size, Provenance::NONE).fill(Byte::of(0));
                self.write_constant(place, init)?;
            }
        }
        Ok(())
    }

    fn write_constant(&mut self, place: Place, constant: Const) -> Result<()> {
        let ty = self.ctx.const_type(constant);
        let size = self.layout.store_size(ty) as usize;
        match self.ctx.const_data(constant) {
            ConstData::Zero => {}
            ConstData::Undef => self.memory.overwrite(place, size, Provenance::NONE).fill(Byte::UNDEF),
            ConstData::Poison => self.memory.overwrite(place, size, Provenance::NONE).fill(Byte::POISON),
            ConstData::Bytes(bytes) => self.write_bytes(place, bytes),
            ConstData::Aggregate(members) if !self.ctx.is_vector(ty) => {
                for (index, &member) in members.iter().enumerate() {
                    self.write_constant(place.at(self.layout.member_offset(ty, index as u64)), member)?;
                }
            }
            _ => {
                let value = self.evaluate_constant(constant, 0)?;
                self.write(place, ty, &value);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn constant(&mut self, constant: Const) -> Result<Val> {
        if let Some(known) = &self.constants[constant] {
            return Ok(known.clone());
        }
        let value = self.evaluate_constant(constant, 0)?;
        self.initialise_globals()?;
        self.constants[constant] = Some(value.clone());
        Ok(value)
    }

    pub(super) fn filled(&self, ty: Type, mut make: impl FnMut(u32) -> Scalar) -> Result<Val> {
        Val::filled(self.ctx, self.layout, ty, &mut make)
    }

    fn evaluate_constant(&mut self, constant: Const, aliases: u32) -> Result<Val> {
        let ty = self.ctx.const_type(constant);
        check_fits_register(self.ctx, ty)?;
        let operands = self.ctx.const_operands(constant).iter();
        let operands: Vec<Val> =
            operands.map(|&operand| self.evaluate_constant(operand, aliases)).collect::<Result<_>>()?;
        Ok(match self.ctx.const_data(constant) {
            ConstData::Int(int) => int.clone().into(),
            ConstData::Float(float) => float.to_bits().into(),
            ConstData::Zero => self.filled(ty, |bits| ApInt::zero(bits).into())?,
            ConstData::Undef => self.filled(ty, Scalar::undef)?,
            ConstData::Poison => self.filled(ty, Scalar::poison)?,
            ConstData::Splat(_) => self.filled(ty, |_| operands[0].scalar().clone())?,
            ConstData::Bytes(bytes) => bytes.iter().map(|&byte| Val::int(8, byte.into())).collect(),
            ConstData::Aggregate(_) => operands.into_iter().collect(),
            ConstData::Global(id) | ConstData::DsoLocalEquivalent(id) | ConstData::NoCfi(id) => {
                self.global_address(*id, aliases)?.into()
            }
            ConstData::BlockAddress(function, block) => {
                let index = self.block_addresses.insert_full((*function, *block)).0;
                Val::int(self.layout.size_in_bits(ty) as u32, index as u64 + FIRST_BLOCK_ADDRESS)
            }
            ConstData::Expr(expr) => {
                let values: Vec<Value> = expr.operands.iter().map(|&operand| operand.into()).collect();
                let data = InstData::new(expr.op, ty, &values).with_flags(expr.flags).with_extra(expr.extra.clone());
                self.operate(&data, self.ctx.const_type(expr.operands[0]), &operands)?
            }
            ConstData::PtrAuth(_) => return unsupported("signed pointers"),
            ConstData::InlineAsm(_) | ConstData::Metadata(_) => Val::Void,
        })
    }

    fn global_address(&mut self, id: GlobalId, aliases: u32) -> Result<Scalar> {
        if let Some(pointer) = &self.globals[id] {
            return Ok(pointer.clone());
        }
        let global = &self.module[id];
        let (ty, space) = (global.value_type, global.address_space);
        let pointer = match &global.kind {
            _ if global.linkage == Linkage::ExternWeak => ApInt::zero(self.layout.pointer_bits(space)).into(),
            GlobalKind::Alias(target) if aliases < MAX_ALIASES => {
                self.evaluate_constant(*target, aliases + 1)?.scalar().clone()
            }
            GlobalKind::Alias(_) => return unsupported(format_args!("a chain of over {MAX_ALIASES} aliases")),
            GlobalKind::IFunc(_) => return unsupported("an ifunc"),
            GlobalKind::Function(_) => {
                self.allocate(ObjectKind::Function(id), 0, global.align.unwrap_or(Align::new(16)), space)?
            }
            GlobalKind::Variable(variable) => match variable.init.or_else(|| self.standard_stream(id)) {
                None => self.allocate(ObjectKind::Missing(id), 0, Align::new(64), space)?,
                Some(init) => {
                    let align = global.align.unwrap_or_else(|| self.layout.preferred_align(ty));
                    let pointer = self.allocate(ObjectKind::Global(id), self.layout.alloc_size(ty), align, space)?;
                    if let Some(object) = self.memory.object_of(&pointer) {
                        (object.writable, object.birth) = (!variable.constant, 0);
                    }
                    self.uninitialised.push((pointer.clone(), init));
                    pointer
                }
            },
        };
        self.globals[id] = Some(pointer.clone());
        Ok(pointer)
    }

    /// `stdout` and `stderr` hold their own addresses, which is all that the C library's model needs of a `FILE *`.
    fn standard_stream(&self, id: GlobalId) -> Option<Const> {
        let is_stream = matches!(&*self.module.name_of(id), "stdout" | "stderr" | "__stdoutp" | "__stderrp");
        let address = self.module.address_of(id);
        (is_stream && self.module[id].value_type == self.ctx.const_type(address)).then_some(address)
    }
}

pub(super) const FIRST_BLOCK_ADDRESS: u64 = 0x1000;
