//! Variable arguments. Front ends read a `va_list` with code of their own, so it has its real layout, and says that
//! the registers are used up and every argument is on the stack.

use passlens_ir::{Align, Type};

use super::calls::Arguments;
use super::{Machine, ObjectKind, Result, Scalar, Val, undefined};

/// What a function was given beyond its parameters.
pub(super) struct Variadic {
    pub area: Scalar,
    /// For a `musttail` call to hand on. One that is `byval` points into the area.
    pub arguments: Arguments,
}

pub(super) struct ListLayout {
    pub size: u64,
    /// Where the pointer to the next argument lies.
    cursor: u64,
    /// The counts of used registers, by offset.
    counters: &'static [(u64, u64)],
}

const X86_64: ListLayout = ListLayout { size: 24, cursor: 8, counters: &[(0, 48), (4, 304)] };
const AARCH64: ListLayout = ListLayout { size: 32, cursor: 0, counters: &[(24, 0), (28, 0)] };

impl Machine<'_> {
    /// The layout of a `va_list` that is more than a pointer.
    pub(super) fn structured_list(&self, list: &Scalar) -> Option<ListLayout> {
        let has = |part| self.module.triple.contains(part);
        let layout = if has("x86_64") || self.module.triple.is_empty() { X86_64 } else { AARCH64 };
        let is_structured = !has("windows") && (layout.size == X86_64.size || has("aarch64") && !has("apple"));
        (is_structured && self.memory.place(list, layout.size).is_some()).then_some(layout)
    }

    /// The alignment of an argument's place, and the room that it takes.
    fn slot(&self, ty: Type) -> (Align, u64) {
        let word = Align::new(self.layout.alloc_size(Type::PTR));
        (self.layout.abi_align(ty).max(word), word.round_up(self.layout.alloc_size(ty)))
    }

    /// Lays the arguments out in memory.
    pub(super) fn spill_variadic(&mut self, mut arguments: Arguments) -> Result<Box<Variadic>> {
        let Arguments { values, types, copied } = &mut arguments;
        let mut end = 0;
        let mut offsets = Vec::new();
        for (&ty, copied) in types.iter().zip(&*copied) {
            let (align, size) = self.slot(copied.unwrap_or(ty));
            offsets.push(align.round_up(end));
            end = align.round_up(end) + size;
        }
        let area = self.allocate(ObjectKind::Stack, end, Align::new(64), 0)?;
        for (index, arg) in values.iter_mut().enumerate() {
            let place = area.offset(offsets[index]);
            match copied[index] {
                Some(ty) => {
                    self.copy_memory(&place, arg.scalar(), self.layout.alloc_size(ty), false)?;
                    *arg = place.into();
                }
                None => self.store(&place, types[index], arg, Align::ONE)?,
            }
        }
        Ok(Box::new(Variadic { area, arguments }))
    }

    pub(super) fn start_variadic(&mut self, list: &Scalar) -> Result<()> {
        let Some(area) = self.frame().variadic.as_ref().map(|variadic| variadic.area.clone()) else {
            return undefined("`va_start` in a function that is not variadic");
        };
        let layout = self.structured_list(list);
        for &(offset, count) in layout.as_ref().map_or(&[][..], |layout| layout.counters) {
            self.store(&list.offset(offset), Type::I32, &Val::int(32, count), Align::ONE)?;
        }
        self.store(&list.offset(layout.map_or(0, |layout| layout.cursor)), Type::PTR, &area.into(), Align::ONE)
    }

    pub(super) fn copy_variadic(&mut self, to: &Scalar, from: &Scalar) -> Result<()> {
        let size = self.structured_list(from).map_or(self.layout.alloc_size(Type::PTR), |layout| layout.size);
        self.copy_memory(to, from, size, true)
    }

    /// Where the list keeps its pointer to the next argument.
    pub(super) fn cursor_of(&self, list: &Scalar) -> Scalar {
        list.offset(self.structured_list(list).map_or(0, |layout| layout.cursor))
    }

    pub(super) fn next_variadic(&mut self, list: &Scalar, ty: Type) -> Result<Val> {
        let place = self.cursor_of(list);
        let mut cursor = self.load(&place, Type::PTR, Align::ONE)?.scalar().clone();
        let value = self.take_variadic(&mut cursor, ty)?;
        self.store(&place, Type::PTR, &cursor.into(), Align::ONE)?;
        Ok(value)
    }

    pub(super) fn take_variadic(&mut self, cursor: &mut Scalar, ty: Type) -> Result<Val> {
        let (align, size) = self.slot(ty);
        let place = cursor.offset(cursor.address().wrapping_neg() & (align.bytes() - 1));
        if self.memory.place(&place, size).is_none() {
            return undefined("more variable arguments are read than were passed");
        }
        *cursor = place.offset(size);
        self.load(&place, ty, Align::ONE)
    }
}
