//! Constants. They are interned in one canonical form, so two are the same exactly when their ids are.

use crate::{
    ApFloat, ApInt, Block, Context, Flags, GlobalId, Id, Metadata, Op, Symbol, Type, TypeData, Value, define_id,
};

define_id! { pub struct Const; }

impl Const {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstData {
    Int(ApInt),
    Float(ApFloat),
    /// `null`, `none` or `zeroinitializer`. A scalar integer or float is never this.
    Zero,
    Undef,
    Poison,
    /// A vector whose lanes are all this, which is not zero, `undef` or `poison`.
    Splat(Const),
    /// An array of `i8` numbers that are not all zero.
    Bytes(Box<[u8]>),
    /// Any other array, vector or struct.
    Aggregate(Box<[Const]>),
    Global(GlobalId),
    BlockAddress(GlobalId, Block),
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    PtrAuth(Box<[Const]>),
    Expr(Box<ConstExpr>),
    /// Only as a callee.
    InlineAsm(Box<InlineAsm>),
    /// Only as an argument of an intrinsic.
    Metadata(Metadata),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstExpr {
    pub op: Op,
    pub flags: Flags,
    pub operands: Vec<Const>,
    /// As for the instruction with the same opcode.
    pub extra: crate::Extra,
    pub in_range: Option<(i64, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Symbol,
    pub constraints: Symbol,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel: bool,
    pub unwinds: bool,
}

/// Making constants. A number given a vector type fills every lane.
impl Context {
    /// `data` must be canonical: numbers, zeros and aggregates go through the methods below.
    pub fn intern_const(&self, ty: Type, data: ConstData) -> Const {
        Const::new(self.constants.index_of(&(ty, data)))
    }

    /// `value`, truncated or extended with its sign.
    pub fn int(&self, ty: Type, value: i64) -> Const {
        self.big_int(ty, ApInt::from_i64(self.scalar_int_bits(ty).expect("an integer type"), value))
    }

    pub fn big_int(&self, ty: Type, value: ApInt) -> Const {
        debug_assert_eq!(self.scalar_int_bits(ty), Some(value.bits()));
        self.splat(ty, self.intern_const(self.scalar_type(ty), ConstData::Int(value)))
    }

    pub fn float(&self, ty: Type, value: ApFloat) -> Const {
        debug_assert_eq!(self.scalar_float_kind(ty), Some(value.kind));
        self.splat(ty, self.intern_const(self.scalar_type(ty), ConstData::Float(value)))
    }

    pub fn zero(&self, ty: Type) -> Const {
        match *self.type_data(ty) {
            TypeData::Int(bits) => self.intern_const(ty, ConstData::Int(ApInt::zero(bits))),
            TypeData::Float(kind) => self.intern_const(ty, ConstData::Float(ApFloat { kind, bits: 0 })),
            _ => self.intern_const(ty, ConstData::Zero),
        }
    }

    pub fn undef(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstData::Undef)
    }

    pub fn poison(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstData::Poison)
    }

    /// `lane` in every lane of `ty`, or `lane` itself if `ty` is no vector.
    pub fn splat(&self, ty: Type, lane: Const) -> Const {
        if !self.is_vector(ty) {
            return lane;
        }
        self.filled(ty, &[lane]).unwrap_or_else(|| self.intern_const(ty, ConstData::Splat(lane)))
    }

    pub fn byte_array(&self, bytes: &[u8]) -> Const {
        let ty = self.array_type(Type::I8, bytes.len() as u64);
        let all_zero = bytes.iter().all(|&byte| byte == 0);
        self.intern_const(ty, if all_zero { ConstData::Zero } else { ConstData::Bytes(bytes.into()) })
    }

    /// An array, vector or struct.
    pub fn aggregate(&self, ty: Type, members: Vec<Const>) -> Const {
        if let Some(filled) = self.filled(ty, &members) {
            return filled;
        }
        match self.type_data(ty) {
            TypeData::Vector { .. } if members.iter().all(|&lane| lane == members[0]) => {
                return self.splat(ty, members[0]);
            }
            TypeData::Array { element: Type::I8, .. } => {
                let byte = |&member| self.as_int(member).map(|int| int.low_u64() as u8);
                if let Some(bytes) = members.iter().map(byte).collect::<Option<Vec<u8>>>() {
                    return self.byte_array(&bytes);
                }
            }
            _ => {}
        }
        self.intern_const(ty, ConstData::Aggregate(members.into()))
    }

    fn filled(&self, ty: Type, members: &[Const]) -> Option<Const> {
        if members.iter().all(|&member| self.is_zero(member)) {
            return Some(self.zero(ty));
        }
        let all = |data: &ConstData| members.iter().all(|&member| self.const_data(member) == data);
        [ConstData::Poison, ConstData::Undef].into_iter().find(all).map(|data| self.intern_const(ty, data))
    }
}

/// Asking about constants. The methods that take any value answer "no" for one that is not constant.
impl Context {
    #[inline]
    pub fn const_data(&self, constant: Const) -> &ConstData {
        &self.constants.get(constant.index()).1
    }

    #[inline]
    pub fn const_type(&self, constant: Const) -> Type {
        self.constants.get(constant.index()).0
    }

    #[inline]
    pub fn as_const_data(&self, value: impl Into<Value>) -> Option<&ConstData> {
        value.into().as_const().map(|constant| self.const_data(constant))
    }

    /// A scalar integer.
    #[inline]
    pub fn as_int(&self, value: impl Into<Value>) -> Option<&ApInt> {
        if let ConstData::Int(int) = self.as_const_data(value)? { Some(int) } else { None }
    }

    /// A scalar integer, or the one that fills a vector.
    pub fn as_splat_int(&self, value: impl Into<Value>) -> Option<&ApInt> {
        self.as_int(self.only_lane(value.into().as_const()?)?)
    }

    pub fn as_float(&self, value: impl Into<Value>) -> Option<ApFloat> {
        if let ConstData::Float(float) = self.as_const_data(value)? { Some(*float) } else { None }
    }

    pub fn as_splat_float(&self, value: impl Into<Value>) -> Option<ApFloat> {
        self.as_float(self.only_lane(value.into().as_const()?)?)
    }

    /// The constant that fills a vector, or a constant that is no vector.
    pub fn only_lane(&self, constant: Const) -> Option<Const> {
        match self.const_data(constant) {
            _ if !self.is_vector(self.const_type(constant)) => Some(constant),
            ConstData::Aggregate(_) => None,
            _ => self.member(constant, 0),
        }
    }

    pub fn as_global(&self, value: impl Into<Value>) -> Option<GlobalId> {
        if let ConstData::Global(global) = self.as_const_data(value)? { Some(*global) } else { None }
    }

    /// Every bit is zero.
    pub fn is_zero(&self, value: impl Into<Value>) -> bool {
        match self.as_const_data(value) {
            Some(ConstData::Zero) => true,
            Some(ConstData::Int(int)) => int.is_zero(),
            Some(ConstData::Float(float)) => float.bits == 0,
            _ => false,
        }
    }

    pub fn is_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.as_const_data(value), Some(ConstData::Poison))
    }

    pub fn is_undef_or_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.as_const_data(value), Some(ConstData::Undef | ConstData::Poison))
    }

    /// A lane, element or field. `None` for an expression, or past the end.
    pub fn member(&self, constant: Const, index: u64) -> Option<Const> {
        let whole = self.const_type(constant);
        if self.member_count(whole).is_some_and(|count| index >= count) {
            return None;
        }
        let ty = self.member_type(whole, index)?;
        match self.const_data(constant) {
            ConstData::Zero => Some(self.zero(ty)),
            ConstData::Undef => Some(self.undef(ty)),
            ConstData::Poison => Some(self.poison(ty)),
            ConstData::Splat(lane) => Some(*lane),
            ConstData::Bytes(bytes) => Some(self.int(ty, bytes[index as usize].into())),
            ConstData::Aggregate(members) => Some(members[index as usize]),
            _ => None,
        }
    }

    /// The constants that this one is directly made of.
    pub fn const_operands(&self, constant: Const) -> &[Const] {
        match self.const_data(constant) {
            ConstData::Splat(lane) => std::slice::from_ref(lane),
            ConstData::Aggregate(members) | ConstData::PtrAuth(members) => members,
            ConstData::Expr(expr) => &expr.operands,
            _ => &[],
        }
    }

    /// Calls `visit` for each mention of a global, at any depth.
    pub fn visit_globals(&self, constant: Const, visit: &mut dyn FnMut(GlobalId)) {
        match *self.const_data(constant) {
            ConstData::Global(global)
            | ConstData::BlockAddress(global, _)
            | ConstData::DsoLocalEquivalent(global)
            | ConstData::NoCfi(global) => visit(global),
            _ => self.const_operands(constant).iter().for_each(|&operand| self.visit_globals(operand, visit)),
        }
    }
}
