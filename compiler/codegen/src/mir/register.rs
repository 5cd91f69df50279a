//! Registers. The hardware's registers are numbered *units*; a physical register is a run of units, so two registers
//! overlap exactly when they share a unit. That one rule covers `eax` in `rax`, `s0` in `d0` in `q0`, and `v[4:7]`.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

use passlens_ir::define_id;

define_id! {
    /// A virtual register.
    pub struct VReg;
}

/// The smallest piece of the register file that can be written without touching the rest.
pub type Unit = u16;

const SET_WORDS: usize = 8;

/// A set of register units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct UnitSet([u64; SET_WORDS]);

impl UnitSet {
    pub const EMPTY: Self = Self([0; SET_WORDS]);
    /// A target has at most this many units.
    pub const CAPACITY: usize = SET_WORDS * 64;

    pub const fn of(units: &[Unit]) -> Self {
        let mut set = Self::EMPTY;
        let mut index = 0;
        while index < units.len() {
            set.insert(units[index]);
            index += 1;
        }
        set
    }

    /// This set and `units`.
    pub const fn and_range(mut self, units: Range<Unit>) -> Self {
        let mut unit = units.start;
        while unit < units.end {
            self.insert(unit);
            unit += 1;
        }
        self
    }

    #[inline]
    pub const fn insert(&mut self, unit: Unit) {
        self.0[unit as usize / 64] |= 1 << (unit % 64);
    }

    #[inline]
    pub const fn remove(&mut self, unit: Unit) {
        self.0[unit as usize / 64] &= !(1 << (unit % 64));
    }

    #[inline]
    pub const fn contains(&self, unit: Unit) -> bool {
        (unit as usize) < Self::CAPACITY && self.0[unit as usize / 64] >> (unit % 64) & 1 != 0
    }

    #[inline]
    pub fn insert_reg(&mut self, reg: PhysReg) {
        self.insert(reg.unit);
        if reg.width > 1 {
            self.set_all(reg, true);
        }
    }

    #[inline]
    pub fn remove_reg(&mut self, reg: PhysReg) {
        self.remove(reg.unit);
        if reg.width > 1 {
            self.set_all(reg, false);
        }
    }

    #[inline(never)]
    fn set_all(&mut self, reg: PhysReg, is_member: bool) {
        reg.units().for_each(|unit| if is_member { self.insert(unit) } else { self.remove(unit) });
    }

    /// Whether any part of `reg` is in the set.
    #[inline]
    pub fn overlaps(&self, reg: PhysReg) -> bool {
        if reg.width == 1 { self.contains(reg.unit) } else { self.overlaps_tuple(reg) }
    }

    #[inline(never)]
    fn overlaps_tuple(&self, reg: PhysReg) -> bool {
        reg.units().any(|unit| self.contains(unit))
    }

    /// One word that has a bit in common with another set's whenever the sets have a unit in common.
    pub fn digest(&self) -> u64 {
        self.0.iter().fold(0, |digest, word| digest | word)
    }

    pub fn is_empty(&self) -> bool {
        self.digest() == 0
    }

    pub fn count(&self) -> u32 {
        self.0.iter().filter(|&&word| word != 0).map(|word| word.count_ones()).sum()
    }

    /// The units in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = Unit> + use<> {
        let mut words = self.0;
        let mut index = 0;
        std::iter::from_fn(move || {
            while *words.get(index)? == 0 {
                index += 1;
            }
            let bit = words[index].trailing_zeros();
            words[index] &= words[index] - 1;
            Some(index as Unit * 64 + bit as Unit)
        })
    }

    fn zip(mut self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        for index in 0..SET_WORDS {
            self.0[index] = combine(self.0[index], other.0[index]);
        }
        self
    }
}

impl BitOr for UnitSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl BitOrAssign for UnitSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for UnitSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl Sub for UnitSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

/// A physical register: `width` units from `unit` on, of which the low `bytes` bytes matter.
///
/// `eax` and `rax` are the same unit with different `bytes`. Writing either counts as writing the whole unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PhysReg {
    pub unit: Unit,
    pub width: u8,
    pub bytes: u8,
}

impl PhysReg {
    /// A register of one unit.
    pub const fn new(unit: Unit, bytes: u8) -> Self {
        Self { unit, width: 1, bytes }
    }

    /// The same units under the name that covers `bytes` bytes.
    pub const fn with_bytes(self, bytes: u8) -> Self {
        Self { bytes, ..self }
    }

    #[inline]
    pub fn units(self) -> Range<Unit> {
        self.unit..self.unit + Unit::from(self.width)
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.unit < other.units().end && other.unit < self.units().end
    }

    /// As [`UnitSet::digest`].
    #[inline]
    pub fn digest(self) -> u64 {
        u64::MAX.unbounded_shr(64u32.saturating_sub(self.width.into())).rotate_left(self.unit.into())
    }

    /// Whether both are the same units, under whichever name.
    #[inline]
    pub fn same_units(self, other: Self) -> bool {
        self.unit == other.unit && self.width == other.width
    }

    #[inline]
    pub fn part(self, sub: SubReg) -> Self {
        if sub.is_whole() {
            return self;
        }
        Self { unit: self.unit + Unit::from(sub.offset), width: sub.width, bytes: self.bytes / self.width * sub.width }
    }
}

/// A part of a register that spans several units: `width` of them, from `offset` on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubReg {
    pub offset: u8,
    pub width: u8,
}

impl SubReg {
    pub const WHOLE: Self = Self { offset: 0, width: 0 };

    pub const fn new(offset: u8, width: u8) -> Self {
        Self { offset, width }
    }

    #[inline]
    pub fn is_whole(self) -> bool {
        self.width == 0
    }

    /// The part `inner` of this part.
    pub fn then(self, inner: Self) -> Self {
        if inner.is_whole() { self } else { Self::new(self.offset + inner.offset, inner.width) }
    }

    /// The units that this part covers, counted from the start of a register of class `class`.
    #[inline]
    pub fn lanes(self, class: Class) -> Range<u8> {
        if self.is_whole() { 0..class.width } else { self.offset..self.offset + self.width }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    Virtual(VReg),
    Physical(PhysReg),
}

impl Reg {
    #[inline]
    pub fn as_virtual(self) -> Option<VReg> {
        match self {
            Self::Virtual(vreg) => Some(vreg),
            Self::Physical(_) => None,
        }
    }

    #[inline]
    pub fn as_physical(self) -> Option<PhysReg> {
        match self {
            Self::Physical(reg) => Some(reg),
            Self::Virtual(_) => None,
        }
    }
}

impl From<VReg> for Reg {
    fn from(vreg: VReg) -> Self {
        Self::Virtual(vreg)
    }
}

impl From<PhysReg> for Reg {
    fn from(reg: PhysReg) -> Self {
        Self::Physical(reg)
    }
}

/// The registers that a value may live in. Targets declare their classes as statics.
#[derive(Debug)]
pub struct RegClass {
    pub name: &'static str,
    /// How many units one register spans.
    pub width: u8,
    /// The size of the value, and so of its spill slot.
    pub bytes: u8,
    /// The first unit of each register.
    pub starts: UnitSet,
    /// The order in which the allocator tries `starts`; ascending if empty.
    order: &'static [Unit],
    /// Writes reach only the lanes that are enabled, so a spill must happen right after the write and a reload right
    /// before the read, under the same execution mask.
    pub is_masked: bool,
    /// While one part of such a tuple holds nothing, its unit may serve another value.
    pub lends_idle_units: bool,
}

pub type Class = &'static RegClass;

impl RegClass {
    /// Registers that start at the listed units, the cheapest first.
    pub const fn new(name: &'static str, order: &'static [Unit], bytes: u8) -> Self {
        Self { name, width: 1, bytes, starts: UnitSet::of(order), order, is_masked: false, lends_idle_units: false }
    }

    /// One register for each of `units`.
    pub const fn over(name: &'static str, units: Range<Unit>, bytes: u8) -> Self {
        Self {
            name,
            width: 1,
            bytes,
            starts: UnitSet::EMPTY.and_range(units),
            order: &[],
            is_masked: false,
            lends_idle_units: false,
        }
    }

    /// Turns a class of single units into one of runs of `width` of them, which start at a multiple of `align`.
    pub const fn tuples(mut self, width: u8, align: Unit) -> Self {
        let singles = self.starts;
        let mut unit = 0;
        while (unit as usize) < UnitSet::CAPACITY {
            let mut lane = 0;
            while lane < width as Unit && singles.contains(unit) && singles.contains(unit + lane) {
                lane += 1;
            }
            if lane < width as Unit || unit % align != 0 {
                self.starts.remove(unit);
            }
            unit += 1;
        }
        self.width = width;
        self
    }

    pub const fn lending_idle_units(mut self) -> Self {
        self.lends_idle_units = true;
        self
    }

    pub const fn masked(mut self) -> Self {
        self.is_masked = true;
        self
    }

    pub fn has_one_register(&self) -> bool {
        self.order.len() == 1
    }

    /// The register of this class that starts at `unit`.
    pub const fn at(&self, unit: Unit) -> PhysReg {
        PhysReg { unit, width: self.width, bytes: self.bytes }
    }

    #[inline]
    pub fn contains(&self, reg: PhysReg) -> bool {
        reg.width == self.width && self.starts.contains(reg.unit)
    }

    /// The registers in allocation order.
    pub fn registers(&self) -> impl Iterator<Item = PhysReg> {
        let mut listed = self.order.iter();
        let mut ascending = self.starts.iter();
        std::iter::from_fn(move || {
            let unit = match self.order {
                [] => ascending.next()?,
                _ => *listed.find(|&&unit| self.starts.contains(unit))?,
            };
            Some(self.at(unit))
        })
    }

    /// Whether the part `sub` of each register of this class is a register of `other`, whatever their sizes in bytes.
    pub fn fits(&self, sub: SubReg, other: &RegClass) -> bool {
        if sub.is_whole() {
            return self.width == other.width && (self == other || (self.starts - other.starts).is_empty());
        }
        sub.width == other.width && self.starts.iter().all(|unit| other.starts.contains(unit + Unit::from(sub.offset)))
    }
}

impl PartialEq for RegClass {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for RegClass {}

impl std::hash::Hash for RegClass {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// The units that a call overwrites.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RegMask {
    pub name: &'static str,
    pub clobbered: UnitSet,
    /// Other units, of which only the low `kept_bytes` bytes survive.
    pub narrowed: UnitSet,
    pub kept_bytes: u8,
}

impl RegMask {
    pub const fn new(name: &'static str, clobbered: UnitSet) -> Self {
        Self { name, clobbered, narrowed: UnitSet::EMPTY, kept_bytes: u8::MAX }
    }

    /// Whether a value that fills `reg` is lost.
    #[inline]
    pub fn overwrites(&self, reg: PhysReg) -> bool {
        self.clobbered.overlaps(reg) || reg.bytes > self.kept_bytes && self.narrowed.overlaps(reg)
    }

    /// The mask that overwrites all of `units` but the `saved` registers.
    pub const fn sparing(name: &'static str, mut units: UnitSet, mut saved: &[PhysReg]) -> Self {
        while let [reg, rest @ ..] = saved {
            let mut unit = reg.unit;
            while unit < reg.unit + reg.width as Unit {
                units.remove(unit);
                unit += 1;
            }
            saved = rest;
        }
        Self::new(name, units)
    }
}

/// A target's registers.
#[derive(Debug)]
pub struct RegisterFile {
    pub unit_count: Unit,
    pub classes: &'static [Class],
    /// Registers that belong to no class, such as the stack pointer and the flags.
    pub special: &'static [PhysReg],
    pub masks: &'static [&'static RegMask],
    /// Appends a register's name, without any prefix that the assembler wants.
    pub write_name: fn(PhysReg, &mut String),
}

impl RegisterFile {
    pub fn name(&self, reg: PhysReg) -> String {
        let mut name = String::new();
        (self.write_name)(reg, &mut name);
        name
    }

    /// Every register that has a name, some more than once.
    pub fn all(&self) -> impl Iterator<Item = PhysReg> {
        self.classes.iter().flat_map(|class| class.registers()).chain(self.special.iter().copied())
    }

    /// The largest class that can stand for `outer` while its part `sub` stands for `inner`.
    pub fn common_class(&self, outer: Class, sub: SubReg, inner: Class) -> Option<Class> {
        let bytes = outer.bytes.max(if sub.is_whole() { inner.bytes } else { 0 });
        let serves = |class: &Class| class.bytes == bytes && class.fits(SubReg::WHOLE, outer) && class.fits(sub, inner);
        let largest = || self.classes.iter().copied().filter(serves).max_by_key(|class| class.starts.count());
        [outer, inner].into_iter().find(serves).or_else(largest)
    }
}
