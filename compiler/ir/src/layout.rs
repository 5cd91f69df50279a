//! The data layout: sizes, alignments and offsets.

use std::cell::RefCell;
use std::rc::Rc;

use crate::{Context, IdMap, Order, Type, TypeData};

/// An alignment in bytes: a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);

    /// The largest alignment that divides `bytes`, and at most 2^32.
    pub const fn new(bytes: u64) -> Self {
        Self((bytes | 1 << 32).trailing_zeros() as u8)
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// The alignment of an address that lies `offset` bytes from one with this alignment.
    pub fn at_offset(self, offset: u64) -> Self {
        self.min(Self::new(offset))
    }

    pub fn round_up(self, size: u64) -> u64 {
        size.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }

    fn natural(bits: u64) -> Self {
        Self::new(bits.div_ceil(8).max(1).next_power_of_two())
    }
}

#[derive(Clone, Copy, Debug)]
struct Spec {
    bits: u32,
    abi: Align,
    preferred: Align,
}

#[derive(Clone, Copy, Debug)]
struct PointerSpec {
    space: u32,
    spec: Spec,
    index_bits: u32,
}

#[derive(Debug)]
pub struct StructLayout {
    pub offsets: Vec<u64>,
    pub size: u64,
    pub align: Align,
    /// No field is unsized or scalable.
    fixed: bool,
}

#[derive(Debug)]
pub struct DataLayout {
    ctx: Rc<Context>,
    pub text: String,
    pub big_endian: bool,
    pub alloca_space: u32,
    pub program_space: u32,
    pub globals_space: u32,
    pub stack_align: Option<Align>,
    pub native_int_bits: Vec<u32>,
    pub non_integral_spaces: Vec<u32>,
    ints: Vec<Spec>,
    floats: Vec<Spec>,
    vectors: Vec<Spec>,
    aggregate: Spec,
    pointers: Vec<PointerSpec>,
    structs: RefCell<IdMap<Type, Option<Rc<StructLayout>>>>,
}

impl DataLayout {
    /// What a module without a `target datalayout` has.
    pub fn unspecified(ctx: Rc<Context>) -> Self {
        let spec = |bits, abi, preferred| Spec { bits, abi: Align::new(abi), preferred: Align::new(preferred) };
        Self {
            ctx,
            text: String::new(),
            big_endian: false,
            alloca_space: 0,
            program_space: 0,
            globals_space: 0,
            stack_align: None,
            native_int_bits: Vec::new(),
            non_integral_spaces: Vec::new(),
            ints: vec![spec(8, 1, 1), spec(16, 2, 2), spec(32, 4, 4), spec(64, 4, 8)],
            floats: Vec::new(),
            vectors: Vec::new(),
            aggregate: spec(0, 1, 8),
            pointers: vec![PointerSpec { space: 0, spec: spec(64, 8, 8), index_bits: 64 }],
            structs: RefCell::default(),
        }
    }

    pub fn parse(ctx: Rc<Context>, text: &str) -> Result<Self, String> {
        let mut layout = Self { text: text.to_owned(), ..Self::unspecified(ctx) };
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout.parse_part(part).ok_or_else(|| format!("`{part}` is not a valid part of a data layout"))?;
        }
        Ok(layout)
    }

    fn parse_part(&mut self, part: &str) -> Option<()> {
        let (kind, rest) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
        if kind == "m" {
            return matches!(rest, ":e" | ":l" | ":m" | ":o" | ":x" | ":w" | ":a").then_some(());
        }
        let number = |text: &str| if text.is_empty() { Some(0) } else { text.parse().ok().filter(|&n| n < 1 << 24) };
        let numbers: Vec<u32> = rest.split(':').map(number).collect::<Option<_>>()?;
        let align = |bits: u32| (bits >= 8 && bits.is_power_of_two()).then(|| Align::new(u64::from(bits / 8)));
        let spec = |numbers: &[u32]| {
            let abi = align(*numbers.get(1)?)?;
            let preferred = numbers.get(2).map_or(Some(abi), |&bits| align(bits))?;
            (numbers[0] != 0 && preferred >= abi).then_some(Spec { bits: numbers[0], abi, preferred })
        };
        match (kind, &numbers[..]) {
            ("e" | "E", [0]) => self.big_endian = kind == "E",
            ("S", [0]) | ("s", _) => {}
            ("S", &[bits]) => self.stack_align = Some(align(bits)?),
            ("A", &[space]) => self.alloca_space = space,
            ("P", &[space]) => self.program_space = space,
            ("G", &[space]) => self.globals_space = space,
            ("Fi" | "Fn", &[bits]) => _ = align(bits)?,
            ("n", _) if !numbers.contains(&0) => self.native_int_bits = numbers,
            ("ni", [0, spaces @ ..]) if !spaces.contains(&0) => self.non_integral_spaces = spaces.to_vec(),
            ("a", [0, abi, preferred @ ..]) => {
                self.aggregate = spec(&[1, *abi.max(&8), *preferred.first().unwrap_or(abi).max(&8)])?;
            }
            ("i" | "f" | "v", _) if numbers.len() <= 3 => {
                let specs = match kind {
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                specs.retain(|spec| spec.bits != numbers[0]);
                specs.push(spec(&numbers)?);
                specs.order_by_key(|spec| spec.bits);
            }
            ("p" | "pu" | "pe" | "pue" | "peu", &[space, bits, ..]) if numbers.len() <= 5 => {
                let index_bits = *numbers.get(4).unwrap_or(&bits);
                let spec = spec(&numbers[1..]).filter(|_| (1..=bits).contains(&index_bits))?;
                self.pointers.retain(|pointer| pointer.space != space);
                self.pointers.push(PointerSpec { space, spec, index_bits });
                self.pointers.order_by_key(|pointer| pointer.space);
                self.non_integral_spaces.extend((kind != "p").then_some(space));
            }
            _ => return None,
        }
        Some(())
    }

    fn pointer(&self, space: u32) -> &PointerSpec {
        self.pointers.iter().find(|pointer| pointer.space == space).unwrap_or(&self.pointers[0])
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).spec.bits
    }

    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer(space).index_bits
    }

    /// The integer, or vector of them, that offsets a pointer or a vector of pointers.
    pub fn index_type(&self, pointer: Type) -> Type {
        let space = self.ctx.address_space(self.ctx.scalar_type(pointer)).unwrap_or(0);
        self.ctx.with_scalar(pointer, self.ctx.int_type(self.index_bits(space)))
    }

    /// Whether the size is known when compiling. The sizes below mean nothing for other types.
    pub fn has_fixed_size(&self, ty: Type) -> bool {
        match *self.ctx.type_data(ty) {
            TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_) | TypeData::X86Amx => true,
            TypeData::Vector { scalable, .. } => !scalable,
            TypeData::Array { element, .. } => self.has_fixed_size(element),
            TypeData::Struct(_) | TypeData::Named(_) => self.struct_layout(ty).fixed,
            _ => false,
        }
    }

    pub fn size_in_bits(&self, ty: Type) -> u64 {
        match *self.ctx.type_data(ty) {
            TypeData::Int(bits) => bits.into(),
            TypeData::Float(kind) => kind.bits().into(),
            TypeData::Ptr(space) => self.pointer_bits(space).into(),
            TypeData::X86Amx => 8192,
            TypeData::Vector { element, len, .. } => self.size_in_bits(element) * u64::from(len),
            TypeData::Array { .. } | TypeData::Struct(_) | TypeData::Named(_) => self.store_size(ty).saturating_mul(8),
            _ => 0,
        }
    }

    /// The bytes that a store may write.
    pub fn store_size(&self, ty: Type) -> u64 {
        match *self.ctx.type_data(ty) {
            TypeData::Array { element, len } => self.alloc_size(element).saturating_mul(len),
            TypeData::Struct(_) | TypeData::Named(_) => self.struct_layout(ty).size,
            _ => self.size_in_bits(ty).div_ceil(8),
        }
    }

    /// The distance between neighbours in an array.
    pub fn alloc_size(&self, ty: Type) -> u64 {
        self.abi_align(ty).round_up(self.store_size(ty))
    }

    pub fn abi_align(&self, ty: Type) -> Align {
        self.alignments(ty).0
    }

    pub fn preferred_align(&self, ty: Type) -> Align {
        self.alignments(ty).1
    }

    fn alignments(&self, ty: Type) -> (Align, Align) {
        let both = |spec: &Spec| (spec.abi, spec.preferred);
        let exact_or_natural = |specs: &[Spec]| {
            let bits = self.size_in_bits(ty);
            let natural = Align::natural(bits);
            specs.iter().find(|spec| u64::from(spec.bits) == bits).map_or((natural, natural), both)
        };
        match *self.ctx.type_data(ty) {
            TypeData::Int(bits) => {
                both(self.ints.iter().find(|spec| spec.bits >= bits).unwrap_or(&self.ints[self.ints.len() - 1]))
            }
            TypeData::Float(_) => exact_or_natural(&self.floats),
            TypeData::Vector { .. } => exact_or_natural(&self.vectors),
            TypeData::Ptr(space) => both(&self.pointer(space).spec),
            TypeData::Array { element, .. } => self.alignments(element),
            TypeData::Struct(_) | TypeData::Named(_) => {
                let fields = self.struct_layout(ty).align;
                let packed = self.ctx.struct_body(ty).is_some_and(|body| body.packed);
                (if packed { Align::ONE } else { fields.max(self.aggregate.abi) }, fields.max(self.aggregate.preferred))
            }
            TypeData::X86Amx => (Align::new(64), Align::new(64)),
            TypeData::Target { name, .. } if self.ctx.bytes(name) == b"aarch64.svcount" => {
                (Align::new(2), Align::new(2))
            }
            TypeData::Target { .. } => both(&self.pointer(0).spec),
            _ => (Align::ONE, Align::ONE),
        }
    }

    pub fn struct_layout(&self, ty: Type) -> Rc<StructLayout> {
        if let Some(layout) = &self.structs.borrow()[ty] {
            return layout.clone();
        }
        let mut layout = StructLayout { offsets: Vec::new(), size: 0, align: Align::ONE, fixed: false };
        // The parser may ask about a struct before it has read the body, so an opaque one is not remembered.
        let Some(body) = self.ctx.struct_body(ty) else { return Rc::new(layout) };
        layout.fixed = true;
        for &field in &body.fields {
            let align = if body.packed { Align::ONE } else { self.abi_align(field) };
            let offset = align.round_up(layout.size);
            layout.offsets.push(offset);
            layout.size = offset.saturating_add(self.alloc_size(field));
            layout.align = layout.align.max(align);
            layout.fixed &= self.has_fixed_size(field);
        }
        layout.size = layout.align.round_up(layout.size);
        let layout = Rc::new(layout);
        self.structs.borrow_mut()[ty] = Some(layout.clone());
        layout
    }

    /// Where a struct's field or an array's or vector's element starts.
    pub fn member_offset(&self, ty: Type, index: u64) -> u64 {
        match *self.ctx.type_data(ty) {
            TypeData::Array { element, .. } => self.alloc_size(element).wrapping_mul(index),
            TypeData::Vector { element, .. } => self.store_size(element).wrapping_mul(index),
            _ => self.struct_layout(ty).offsets[index as usize],
        }
    }
}
