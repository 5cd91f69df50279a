//! Types. They are interned, so two are the same exactly when their ids are.

use std::cell::OnceCell;

use crate::{Context, FloatKind, Id, Name, Symbol, define_id};

define_id! { pub struct Type; }
define_id! { pub struct StructId; }

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Int(u32),
    Float(FloatKind),
    /// A pointer into the given address space.
    Ptr(u32),
    Array {
        element: Type,
        len: u64,
    },
    Vector {
        element: Type,
        len: u32,
        scalable: bool,
    },
    Struct(StructBody),
    Named(StructId),
    Function(Signature),
    Target {
        name: Symbol,
        types: Box<[Type]>,
        ints: Box<[u32]>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructBody {
    pub fields: Box<[Type]>,
    pub packed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub ret: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

/// A struct with an identity of its own. It is opaque until its body is set.
pub struct NamedStruct {
    pub name: Name,
    pub body: OnceCell<StructBody>,
}

impl TypeData {
    const fn int_bits(&self) -> Option<u32> {
        if let Self::Int(bits) = *self { Some(bits) } else { None }
    }
}

impl Type {
    pub const VOID: Self = Self(0);
    pub const LABEL: Self = Self(1);
    pub const METADATA: Self = Self(2);
    pub const TOKEN: Self = Self(3);
    pub const I1: Self = Self(4);
    pub const I8: Self = Self(5);
    pub const I16: Self = Self(6);
    pub const I32: Self = Self(7);
    pub const I64: Self = Self(8);
    pub const I128: Self = Self(9);
    pub const HALF: Self = Self(10);
    pub const FLOAT: Self = Self(11);
    pub const DOUBLE: Self = Self(12);
    pub const PTR: Self = Self(13);

    /// In the order of the constants above.
    pub(crate) const WELL_KNOWN: &[TypeData] = &[
        TypeData::Void,
        TypeData::Label,
        TypeData::Metadata,
        TypeData::Token,
        TypeData::Int(1),
        TypeData::Int(8),
        TypeData::Int(16),
        TypeData::Int(32),
        TypeData::Int(64),
        TypeData::Int(128),
        TypeData::Float(FloatKind::Half),
        TypeData::Float(FloatKind::Float),
        TypeData::Float(FloatKind::Double),
        TypeData::Ptr(0),
    ];

    /// The width of each of those that is an integer, and zero for the others.
    const WELL_KNOWN_BITS: [u8; Self::WELL_KNOWN.len()] = [0, 0, 0, 0, 1, 8, 16, 32, 64, 128, 0, 0, 0, 0];

    /// It needs no look into the context, and is no vector.
    #[inline]
    fn is_well_known(self) -> bool {
        self.index() < Self::WELL_KNOWN.len()
    }
}

/// Making types.
impl Context {
    pub fn intern_type(&self, data: TypeData) -> Type {
        Type::new(self.types.index_of(&data))
    }

    pub fn int_type(&self, bits: u32) -> Type {
        match bits {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern_type(TypeData::Int(bits)),
        }
    }

    pub fn float_type(&self, kind: FloatKind) -> Type {
        self.intern_type(TypeData::Float(kind))
    }

    pub fn ptr_type(&self, address_space: u32) -> Type {
        if address_space == 0 { Type::PTR } else { self.intern_type(TypeData::Ptr(address_space)) }
    }

    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.intern_type(TypeData::Array { element, len })
    }

    pub fn vector_type(&self, element: Type, len: u32) -> Type {
        self.intern_type(TypeData::Vector { element, len, scalable: false })
    }

    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.intern_type(TypeData::Struct(StructBody { fields: fields.into(), packed: false }))
    }

    pub fn function_type(&self, ret: Type, params: &[Type], variadic: bool) -> Type {
        self.intern_type(TypeData::Function(Signature { ret, params: params.into(), variadic }))
    }

    pub fn new_named_struct(&self, name: Name) -> Type {
        self.named_structs.push(Box::new(NamedStruct { name, body: OnceCell::new() }));
        self.intern_type(TypeData::Named(StructId::new(self.named_structs.len() - 1)))
    }

    /// `scalar`, or a vector of it with as many lanes as `shape` has.
    pub fn with_scalar(&self, shape: Type, scalar: Type) -> Type {
        match *self.type_data(shape) {
            TypeData::Vector { len, scalable, .. } => {
                self.intern_type(TypeData::Vector { element: scalar, len, scalable })
            }
            _ => scalar,
        }
    }
}

/// Asking about types. Only the `scalar_` questions look inside vectors.
impl Context {
    #[inline]
    pub fn type_data(&self, ty: Type) -> &TypeData {
        self.types.get(ty.index())
    }

    pub fn named_struct(&self, id: StructId) -> &NamedStruct {
        &self.named_structs[id.index()]
    }

    #[inline]
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        match Type::WELL_KNOWN_BITS.get(ty.index()) {
            Some(&bits) => (bits != 0).then_some(bits.into()),
            None => self.type_data(ty).int_bits(),
        }
    }

    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        if let TypeData::Float(kind) = *self.type_data(ty) { Some(kind) } else { None }
    }

    pub fn address_space(&self, ty: Type) -> Option<u32> {
        if let TypeData::Ptr(space) = *self.type_data(ty) { Some(space) } else { None }
    }

    #[inline]
    pub fn is_int(&self, ty: Type) -> bool {
        self.int_bits(ty).is_some()
    }

    pub fn is_float(&self, ty: Type) -> bool {
        self.float_kind(ty).is_some()
    }

    #[inline]
    pub fn is_ptr(&self, ty: Type) -> bool {
        ty == Type::PTR || !ty.is_well_known() && self.address_space(ty).is_some()
    }

    #[inline]
    pub fn is_vector(&self, ty: Type) -> bool {
        !ty.is_well_known() && matches!(self.type_data(ty), TypeData::Vector { .. })
    }

    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Array { .. } | TypeData::Struct(_) | TypeData::Named(_))
    }

    /// A vector's element, or the type itself.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        if ty.is_well_known() {
            return ty;
        }
        if let TypeData::Vector { element, .. } = *self.type_data(ty) { element } else { ty }
    }

    #[inline]
    pub fn scalar_int_bits(&self, ty: Type) -> Option<u32> {
        self.int_bits(self.scalar_type(ty))
    }

    pub fn scalar_float_kind(&self, ty: Type) -> Option<FloatKind> {
        self.float_kind(self.scalar_type(ty))
    }

    /// The lanes of a fixed vector.
    pub fn lanes(&self, ty: Type) -> Option<u32> {
        if let TypeData::Vector { len, scalable: false, .. } = *self.type_data(ty) { Some(len) } else { None }
    }

    /// The body of a literal struct, or of a named one that is not opaque.
    pub fn struct_body(&self, ty: Type) -> Option<&StructBody> {
        match self.type_data(ty) {
            TypeData::Struct(body) => Some(body),
            TypeData::Named(id) => self.named_struct(*id).body.get(),
            _ => None,
        }
    }

    pub fn signature(&self, ty: Type) -> Option<&Signature> {
        if let TypeData::Function(signature) = self.type_data(ty) { Some(signature) } else { None }
    }

    /// How many members an array, a fixed vector or a struct has.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match *self.type_data(ty) {
            TypeData::Array { len, .. } => Some(len),
            TypeData::Vector { .. } => self.lanes(ty).map(u64::from),
            _ => self.struct_body(ty).map(|body| body.fields.len() as u64),
        }
    }

    /// The type of a struct's field, or of any element of an array or vector.
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match *self.type_data(ty) {
            TypeData::Array { element, .. } | TypeData::Vector { element, .. } => Some(element),
            _ => self.struct_body(ty)?.fields.get(usize::try_from(index).ok()?).copied(),
        }
    }
}
