//! What the innermost loop does: stores of each kind, reductions, and conditions around them.

use super::arrays::{Role, Walk};
use super::writer::{Ty, Writer};

impl Writer {
    pub fn write_statements(&mut self, nesting: u32) {
        for _ in 0..if nesting == 0 { self.pick(&[1, 1, 1, 2, 2, 3]) } else { 1 } {
            let ty = self.likely_type();
            let written = match self.rng.u32(..100) {
                0..28 => self.write_store(ty),
                28..42 => self.write_update(ty),
                42..54 if self.is_plain => self.write_store(ty),
                42..49 => self.write_group(ty),
                49..52 => self.write_to_table(ty),
                52..54 => self.write_to_short_array(ty),
                54..72 if nesting < 2 => {
                    self.write_condition(nesting);
                    Some(())
                }
                _ => None,
            };
            if written.is_none() {
                self.write_reduction(ty, self.is_plain && nesting > 0);
            }
        }
    }

    fn write_condition(&mut self, nesting: u32) {
        let (condition, has_else) = (self.condition(), self.chance(40));
        self.branch(&condition, |writer, holds| {
            if holds || has_else {
                writer.write_statements(nesting + 1);
            }
        });
    }

    fn value_for(&mut self, array: usize, depth: u32) -> String {
        let ty = self.arrays[array].ty;
        match ty {
            Ty::Int(bits) => self.integer(bits, depth),
            _ if self.arrays[array].role == Role::Output && self.chance(60) => {
                self.arrays[array].is_wild = true;
                self.any_float(ty, depth)
            }
            _ => {
                let float = self.whole_float(ty, depth);
                self.made_small(ty, float)
            }
        }
    }

    fn assign(&mut self, array: usize, offset: i32, depth: u32) {
        let (value, address) = (self.value_for(array, depth), self.address(array, offset));
        self.store(self.arrays[array].ty, &value, &address);
    }

    fn write_store(&mut self, ty: Ty) -> Option<()> {
        let old = self.any_array(|array| array.role == Role::Output && array.walk == Walk::Stride(1));
        let array = old.filter(|_| self.chance(50)).or_else(|| self.new_array(ty, Role::Output, Walk::Stride(1)))?;
        let depth = self.pick(&[1, 1, 2, 2]);
        self.assign(array, 0, depth);
        Some(())
    }

    /// `a[i + p] = a[i + q] + …`, which depends on itself at a constant distance.
    fn write_update(&mut self, ty: Ty) -> Option<()> {
        let (old, stride) = (self.any_array(|array| array.role == Role::Updated), self.pick(&[1, 1, 1, 1, 1, 2, 3]));
        let stride = if self.is_plain { 1 } else { stride };
        let array = old.or_else(|| self.new_array(ty, Role::Updated, Walk::Stride(stride)))?;
        let distance = self.pick(&[1, 2, 3, 4, 4, 5, 7, 8, 8, 15, 16, 17, 31, 32, 33, 64]);
        let distance = if self.is_plain { 4 << self.rng.u32(..4) } else { distance };
        let (to, from) = self.pick(&[(0, 0), (0, 0), (0, 0), (0, distance), (distance, 0), (distance, 0)]);
        let (ty, address) = (self.arrays[array].ty, self.address(array, from));
        let old = self.load(ty, &address);
        let new = if let Ty::Int(bits) = ty {
            let (op, other) = (self.pick(&["add", "add", "sub", "xor"]), self.integer(bits, 1));
            self.binary(op, ty, &old, &other)
        } else {
            let other = self.whole_float(ty, 1);
            let sum = self.binary("fsub", ty, &other.name, &old);
            self.clamped(ty, &sum)
        };
        let address = self.address(array, to);
        self.store(ty, &new, &address);
        Some(())
    }

    /// The members of a structure in any order, perhaps with a gap.
    fn write_group(&mut self, ty: Ty) -> Option<()> {
        let stride = self.pick(&[2, 2, 3, 4]);
        let array = self.new_array(ty, Role::Output, Walk::Stride(stride))?;
        let mut members: Vec<i32> = (0..stride).collect();
        self.rng.shuffle(&mut members);
        let gaps = usize::from(self.chance(25));
        for &member in &members[gaps..] {
            let depth = self.rng.u32(..2);
            self.assign(array, member, depth);
        }
        Some(())
    }

    fn write_to_table(&mut self, ty: Ty) -> Option<()> {
        let count = self.pick(&[1, 16]);
        let array = self.new_array(ty, Role::Output, Walk::Table(count))?;
        let (value, address) = (self.value_for(array, 1), self.address_in_table(array, count));
        self.store(ty, &value, &address);
        Some(())
    }

    fn write_to_short_array(&mut self, ty: Ty) -> Option<()> {
        let missing = self.pick(&[1, 3]);
        let array = self.new_array(ty, Role::Output, Walk::Short(missing))?;
        let is_there = self.is_before_the_last(missing);
        self.branch(&is_there, |writer, holds| {
            if holds {
                writer.assign(array, 0, 1);
            }
        });
        Some(())
    }
}
