//! Makes instructions, each with the origin and source location of what it is made from. It folds nothing.

use crate::{
    Access, Align, Attachments, Attributes, Block, Body, CallInfo, Extra, Flags, FloatPredicate, GlobalId, Inst,
    InstData, IntPredicate, Intrinsic, Module, Op, Origin, Position, Symbol, Type, TypeData, Value,
};

pub struct Builder<'a> {
    pub body: &'a mut Body,
    pub position: Position,
    origin: Origin,
    location: Attachments,
}

impl Body {
    /// Builds before `inst`, and on its behalf.
    pub fn build_before(&mut self, inst: Inst) -> Builder<'_> {
        self.build_at(Position::Before(inst), inst)
    }

    /// Builds anywhere on behalf of `source`, which may have been erased.
    pub fn build_at(&mut self, position: Position, source: Inst) -> Builder<'_> {
        let mut location = self[source].metadata.clone();
        location.retain(|kind, _| kind == Symbol::DBG);
        Builder { origin: self[source].origin, location, position, body: self }
    }

    /// Builds what no instruction is the source of.
    pub fn build_from_origin(&mut self, position: Position, origin: Origin) -> Builder<'_> {
        Builder { body: self, position, origin, location: Attachments::default() }
    }
}

impl Builder<'_> {
    pub fn insert(&mut self, mut data: InstData) -> Inst {
        data.origin = self.body.ctx.merge_origins(data.origin, self.origin);
        if data.metadata.is_empty() {
            data.metadata = self.location.clone();
        }
        self.body.insert(self.position, data)
    }

    fn value(&mut self, data: InstData) -> Value {
        self.insert(data).into()
    }

    pub fn binary(&mut self, op: Op, lhs: impl Into<Value>, rhs: impl Into<Value>) -> Value {
        self.binary_with(op, Flags::empty(), lhs, rhs)
    }

    pub fn binary_with(&mut self, op: Op, flags: Flags, lhs: impl Into<Value>, rhs: impl Into<Value>) -> Value {
        let operands = [lhs.into(), rhs.into()];
        debug_assert_eq!(self.body.type_of(operands[0]), self.body.type_of(operands[1]));
        self.value(InstData::new(op, self.body.type_of(operands[0]), &operands).with_flags(flags))
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary(Op::Xor, value, self.body.ctx.int(self.body.type_of(value), -1))
    }

    /// `fneg` or `freeze`.
    pub fn unary(&mut self, op: Op, value: Value) -> Value {
        self.value(InstData::new(op, self.body.type_of(value), &[value]))
    }

    /// Gives `value` itself if it has the type already.
    pub fn cast(&mut self, op: Op, value: impl Into<Value>, ty: Type) -> Value {
        let value = value.into();
        if self.body.type_of(value) == ty { value } else { self.value(InstData::new(op, ty, &[value])) }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let ctx = &self.body.ctx;
        let narrows = ctx.scalar_int_bits(ty) < ctx.scalar_int_bits(self.body.type_of(value));
        let extension = if signed { Op::SExt } else { Op::ZExt };
        self.cast(if narrows { Op::Trunc } else { extension }, value, ty)
    }

    fn compare(&mut self, op: Op, predicate: Extra, operands: [Value; 2]) -> Value {
        let ty = self.body.ctx.with_scalar(self.body.type_of(operands[0]), Type::I1);
        self.value(InstData::new(op, ty, &operands).with_extra(predicate))
    }

    pub fn icmp(&mut self, predicate: IntPredicate, lhs: impl Into<Value>, rhs: impl Into<Value>) -> Value {
        self.compare(Op::ICmp, Extra::ICmp(predicate), [lhs.into(), rhs.into()])
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, lhs: impl Into<Value>, rhs: impl Into<Value>) -> Value {
        self.compare(Op::FCmp, Extra::FCmp(predicate), [lhs.into(), rhs.into()])
    }

    pub fn select(&mut self, condition: Value, if_true: impl Into<Value>, if_false: impl Into<Value>) -> Value {
        let operands = [condition, if_true.into(), if_false.into()];
        self.value(InstData::new(Op::Select, self.body.type_of(operands[1]), &operands))
    }

    /// Goes at the start of the block that is being built.
    pub fn phi(&mut self, ty: Type, incoming: &[(Block, Value)]) -> Inst {
        let (blocks, values): (Vec<_>, Vec<_>) = incoming.iter().copied().unzip();
        let block = self.body.block_at(self.position);
        let after_phis = self.body.first_non_phi(block).map_or(Position::End(block), Position::Before);
        let position = std::mem::replace(&mut self.position, after_phis);
        let phi = self.insert(InstData::new(Op::Phi, ty, &values).with_blocks(&blocks));
        self.position = position;
        phi
    }

    pub fn alloca(&mut self, ty: Type, align: Align, address_space: u32) -> Inst {
        let pointer = self.body.ctx.ptr_type(address_space);
        let one = self.body.ctx.int(Type::I32, 1);
        self.insert(InstData::new(Op::Alloca, pointer, &[one.into()]).with_extra(Extra::Alloca { ty, align }))
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Inst {
        self.insert(InstData::new(Op::Load, ty, &[pointer]).with_extra(plain_access(align)))
    }

    pub fn store(&mut self, value: impl Into<Value>, pointer: Value, align: Align) -> Inst {
        self.insert(InstData::new(Op::Store, Type::VOID, &[value.into(), pointer]).with_extra(plain_access(align)))
    }

    pub fn gep(&mut self, flags: Flags, source: Type, base: Value, indices: &[Value]) -> Value {
        let operands = [&[base], indices].concat();
        let ctx = &self.body.ctx;
        let base_type = self.body.type_of(base);
        let shape = operands.iter().map(|&operand| self.body.type_of(operand)).find(|&ty| ctx.is_vector(ty));
        let ty = shape.map_or(base_type, |shape| ctx.with_scalar(shape, ctx.scalar_type(base_type)));
        self.value(InstData::new(Op::GetElementPtr, ty, &operands).with_flags(flags).with_extra(Extra::Gep(source)))
    }

    /// `base` plus a number of bytes. Gives `base` itself for a constant zero.
    pub fn ptr_add(&mut self, flags: Flags, base: Value, offset: impl Into<Value>) -> Value {
        let offset = offset.into();
        let no_offset = self.body.ctx.as_int(offset).is_some_and(|offset| offset.is_zero());
        if no_offset { base } else { self.gep(flags, Type::I8, base, &[offset]) }
    }

    pub fn extract_element(&mut self, vector: Value, lane: impl Into<Value>) -> Value {
        let ty = self.body.ctx.scalar_type(self.body.type_of(vector));
        self.value(InstData::new(Op::ExtractElement, ty, &[vector, lane.into()]))
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, lane: impl Into<Value>) -> Value {
        self.value(InstData::new(Op::InsertElement, self.body.type_of(vector), &[vector, element, lane.into()]))
    }

    pub fn shuffle(&mut self, first: Value, second: impl Into<Value>, mask: &[i32]) -> Value {
        let ctx = &self.body.ctx;
        let TypeData::Vector { element, scalable, .. } = *ctx.type_data(self.body.type_of(first)) else {
            panic!("only vectors are shuffled")
        };
        let ty = ctx.intern_type(TypeData::Vector { element, len: mask.len() as u32, scalable });
        self.value(InstData::new(Op::ShuffleVector, ty, &[first, second.into()]).with_extra(Extra::Mask(mask.into())))
    }

    pub fn extract_value(&mut self, aggregate: Value, indices: &[u32]) -> Value {
        let member = |ty, &index: &u32| self.body.ctx.member_type(ty, index.into()).expect("a member that exists");
        let ty = indices.iter().fold(self.body.type_of(aggregate), member);
        self.value(InstData::new(Op::ExtractValue, ty, &[aggregate]).with_extra(Extra::Indices(indices.into())))
    }

    pub fn insert_value(&mut self, aggregate: impl Into<Value>, member: Value, indices: &[u32]) -> Value {
        let operands = [aggregate.into(), member];
        let data = InstData::new(Op::InsertValue, self.body.type_of(operands[0]), &operands);
        self.value(data.with_extra(Extra::Indices(indices.into())))
    }

    pub fn call(&mut self, module: &Module, callee: GlobalId, args: &[Value]) -> Inst {
        let function = module.function(callee);
        let signature = module[callee].value_type;
        let attrs = Attributes::empty(args.len());
        let info =
            CallInfo { signature, conv: function.conv, attrs, bundles: Vec::new(), intrinsic: function.intrinsic };
        let ret = module.ctx.signature(signature).expect("a function type").ret;
        let operands = [args, &[module.address_of(callee).into()]].concat();
        self.insert(InstData::new(Op::Call, ret, &operands).with_extra(Extra::Call(Box::new(info))))
    }

    /// Declares the intrinsic if need be.
    pub fn intrinsic(&mut self, module: &Module, intrinsic: Intrinsic, ret: Type, args: &[Value]) -> Inst {
        let params: Vec<Type> = args.iter().map(|&arg| self.body.type_of(arg)).collect();
        self.call(module, module.declare_intrinsic(intrinsic, ret, &params), args)
    }

    pub fn jump(&mut self, target: Block) -> Inst {
        self.insert(InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[target]))
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.insert(InstData::new(Op::Br, Type::VOID, &[condition]).with_blocks(&[if_true, if_false]))
    }

    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.insert(InstData::new(Op::Ret, Type::VOID, value.as_slice()))
    }

    pub fn unreachable(&mut self) -> Inst {
        self.insert(InstData::new(Op::Unreachable, Type::VOID, &[]))
    }
}

fn plain_access(align: Align) -> Extra {
    Extra::Access(Access { align, ..Access::default() })
}
