//! A `getelementptr` as arithmetic on bytes.

use passlens_ir::{Body, ConstData, Extra, Flags, InstData, Module, Op, Type, Value};
use smallvec::SmallVec;

/// `base + offset + Σ index × scale`, with each index extended by its sign or truncated to the index width.
#[derive(Clone, Debug)]
pub struct Gep {
    pub base: Value,
    pub flags: Flags,
    /// Wrapped to the index width, and extended by its sign.
    pub offset: i64,
    pub scaled: SmallVec<[(Value, i64); 2]>,
}

impl Gep {
    /// Takes apart an instruction or a constant expression. `None` if it steps over a type with no fixed size.
    #[inline]
    pub fn of(module: &Module, body: &Body, pointer: Value) -> Option<Self> {
        match pointer {
            Value::Inst(inst) => Self::of_data(module, &body[inst]),
            Value::Const(constant) => Self::of_const(module, constant),
            Value::Arg(_) => None,
        }
    }

    pub fn of_data(module: &Module, data: &InstData) -> Option<Self> {
        let source = data.gep_source()?;
        // This is the form that instcombine gives to most.
        if let (Type::I8, Type::PTR, &[base, index]) = (source, data.ty, data.operands())
            && let Some(offset) = module.ctx.as_int(index).filter(|it| it.bits() == module.layout.index_bits(0))
            && offset.bits() <= 64
        {
            return Some(Self { base, flags: data.flags, offset: offset.to_i64()?, scaled: SmallVec::new() });
        }
        Self::new(module, data.ty, data.flags, source, data.operands().iter().copied())
    }

    pub fn of_const(module: &Module, constant: passlens_ir::Const) -> Option<Self> {
        let ConstData::Expr(expr) = module.ctx.const_data(constant) else { return None };
        let (Op::GetElementPtr, Extra::Gep(source)) = (expr.op, &expr.extra) else { return None };
        Self::new(module, module.ctx.const_type(constant), expr.flags, *source, expr.operands.iter().map(|&c| c.into()))
    }

    fn new(
        module: &Module,
        result: Type,
        flags: Flags,
        source: Type,
        mut operands: impl Iterator<Item = Value>,
    ) -> Option<Self> {
        let (ctx, layout) = (&*module.ctx, &*module.layout);
        let unused_bits = 64u32.checked_sub(ctx.scalar_int_bits(layout.index_type(result))?)?;
        if !layout.has_fixed_size(source) {
            return None;
        }
        let mut gep = Self { base: operands.next()?, flags, offset: 0, scaled: SmallVec::new() };
        let mut outer = None;
        for index in operands {
            let constant = ctx.as_splat_int(index).map(|index| index.sext_or_trunc(64).low_u64());
            let inner = outer.map_or(Some(source), |outer| ctx.member_type(outer, constant.unwrap_or(0)))?;
            let offset_of = |index: u64| match outer {
                Some(outer) => layout.member_offset(outer, index) as i64,
                None => layout.alloc_size(source).wrapping_mul(index) as i64,
            };
            match constant {
                Some(index) => gep.offset = gep.offset.wrapping_add(offset_of(index)),
                None if outer.is_some_and(|outer| ctx.struct_body(outer).is_some()) => return None,
                None => gep.scaled.push((index, offset_of(1))),
            }
            outer = Some(inner);
        }
        gep.offset = gep.offset << unused_bits >> unused_bits;
        Some(gep)
    }
}

/// Looks through a few offsets that are all constant, and gives the pointer below them with their wrapped sum.
pub fn strip_constant_offsets(module: &Module, body: &Body, mut pointer: Value) -> (Value, i64) {
    const MAX_STEPS: usize = 16;
    let ty = body.type_of(pointer);
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        match Gep::of(module, body, pointer) {
            Some(gep) if gep.scaled.is_empty() && body.type_of(gep.base) == ty => {
                (pointer, offset) = (gep.base, offset.wrapping_add(gep.offset));
            }
            _ => break,
        }
    }
    let unused_bits = 64u32.saturating_sub(module.ctx.scalar_int_bits(module.layout.index_type(ty)).unwrap_or(64));
    (pointer, offset << unused_bits >> unused_bits)
}
