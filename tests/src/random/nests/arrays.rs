//! The arrays, and the ways of walking them. Each ends with the last element that the loop touches.

use super::ARRAYS;
use super::counter::Counter;
use super::writer::{Section, Ty, Writer};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Output,
    /// Read and written.
    Updated,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Walk {
    /// So many elements for each step of the counter.
    Stride(i32),
    /// One element each step, but it lacks the last few.
    Short(i32),
    /// So many elements, whatever the length.
    Table(i32),
}

/// Where each row of the outer loop starts.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Same,
    OneFurther,
    AfterTheLast,
}

pub struct Array {
    pub ty: Ty,
    pub role: Role,
    pub walk: Walk,
    pub is_noalias: bool,
    /// It may be given floats that are not small whole numbers, so nothing may read them.
    pub is_wild: bool,
    is_reversed: bool,
    rows: Rows,
    /// The greatest offset of an access.
    reach: i32,
    /// The pointer of this iteration, if one moves along the array.
    cursor: Option<String>,
}

impl Array {
    /// The fields of `struct Array` in `sweep.c`.
    pub fn shape(&self, counter: &Counter) -> [i32; 5] {
        let (per_iteration, extra) = match self.walk {
            Walk::Table(count) => (0, count),
            Walk::Short(missing) => (counter.step, 1 - counter.step * (1 + missing)),
            Walk::Stride(stride) => {
                let stride = stride * counter.step;
                let slide = if self.rows == Rows::OneFurther { counter.rows - 1 } else { 0 };
                let rows = if self.rows == Rows::AfterTheLast { counter.rows } else { 1 };
                (stride * rows, self.reach + 1 - stride + slide)
            }
        };
        [self.ty.bytes(), self.ty.is_float().into(), (self.role != Role::Input).into(), per_iteration, extra]
    }
}

impl Writer {
    /// None when the function has no parameter left.
    pub fn new_array(&mut self, ty: Ty, role: Role, walk: Walk) -> Option<usize> {
        // The last is kept for an ordinary input, so that there always is one.
        let is_ordinary = role == Role::Input && matches!(walk, Walk::Stride(_));
        let index = Some(self.arrays.len()).filter(|index| index + usize::from(!is_ordinary) < ARRAYS)?;
        let is_strided = matches!(walk, Walk::Stride(_));
        let has_rows = is_strided && self.counter.rows > 1;
        let rows = if has_rows { self.pick(&[Rows::Same, Rows::OneFurther, Rows::AfterTheLast]) } else { Rows::Same };
        let (is_noalias, is_reversed) =
            (self.chance(self.chance_of_noalias), is_strided && !self.is_plain && self.chance(15));
        self.arrays.push(Array {
            ty,
            role,
            walk,
            is_noalias,
            is_wild: false,
            is_reversed,
            rows,
            reach: 0,
            cursor: None,
        });
        if let (Walk::Stride(stride), true) = (walk, self.chance(15)) {
            self.arrays[index].cursor = Some(self.new_cursor(index, stride));
        }
        Some(index)
    }

    pub fn any_array(&mut self, fits: impl Fn(&Array) -> bool) -> Option<usize> {
        let fitting: Vec<_> = (0..self.arrays.len()).filter(|&index| fits(&self.arrays[index])).collect();
        (!fitting.is_empty()).then(|| self.pick(&fitting))
    }

    /// An array that is written, and another that may share its memory.
    pub fn choose_overlap(&mut self) -> Option<(usize, usize)> {
        let may_overlap = |array: &Array| !array.is_noalias && !array.is_wild;
        let writer = self.any_array(|array| may_overlap(array) && array.role != Role::Input)?;
        let ty = self.arrays[writer].ty;
        let fits = |array: &Array| may_overlap(array) && (array.ty == ty || !array.ty.is_float() && !ty.is_float());
        let others: Vec<_> = (0..self.arrays.len()).filter(|&it| it != writer && fits(&self.arrays[it])).collect();
        (!others.is_empty()).then(|| (writer, self.pick(&others)))
    }

    fn offset_by(&mut self, flags: &str, ty: Ty, base: &str, index: &str, bits: u32) -> String {
        self.value(format!("getelementptr {flags}{ty}, ptr {base}, i{bits} {index}"))
    }

    fn start_of_row(&mut self, array: usize, stride: i32) -> String {
        let (base, length, step) = (format!("%p{array}"), self.counter.length.clone(), self.counter.step);
        self.within(Section::Before, |writer| {
            let width = match writer.arrays[array].rows {
                Rows::Same => return base,
                Rows::OneFurther => "1".into(),
                Rows::AfterTheLast => writer.value(format!("mul nsw i32 {length}, {}", stride * step)),
            };
            let start = writer.value(format!("mul nsw i32 %row, {width}"));
            writer.offset_by("", writer.arrays[array].ty, &base, &start, 32)
        })
    }

    /// `(length - 1) * step`, as an `i32`.
    fn last_position(&mut self) -> String {
        let (length, step) = (self.counter.length.clone(), self.counter.step);
        self.within(Section::Before, |writer| {
            let last = writer.value(format!("add nsw i32 {length}, -1"));
            writer.value(format!("mul nsw i32 {last}, {step}"))
        })
    }

    fn new_cursor(&mut self, array: usize, stride: i32) -> String {
        let Array { ty, is_reversed, .. } = self.arrays[array];
        let (slot, mut first) = (self.slot("ptr"), self.start_of_row(array, stride));
        self.within(Section::Before, |writer| {
            if is_reversed {
                let last = writer.last_position();
                let index = writer.value(format!("mul nsw i32 {last}, {stride}"));
                first = writer.offset_by("", ty, &first, &index, 32);
            }
            writer.line(format!("store ptr {first}, ptr {slot}"));
        });
        let now = self.within(Section::Top, |writer| writer.value(format!("load ptr, ptr {slot}")));
        let step = stride * self.counter.step * if is_reversed { -1 } else { 1 };
        self.within(Section::Latch, |writer| {
            let next = writer.offset_by(if step == 1 { "inbounds " } else { "" }, ty, &now, &step.to_string(), 32);
            writer.line(format!("store ptr {next}, ptr {slot}"));
        });
        if self.chance(25) {
            let moved = self.within(Section::After, |writer| {
                let last = writer.value(format!("load ptr, ptr {slot}"));
                let [last, first] = [last, first].map(|it| writer.value(format!("ptrtoint ptr {it} to i32")));
                writer.binary("sub", Ty::Int(32), &last, &first)
            });
            self.observe(&moved, Ty::Int(32));
        }
        now
    }

    /// Of the element `offset` past that of this iteration.
    pub fn address(&mut self, array: usize, offset: i32) -> String {
        self.arrays[array].reach = self.arrays[array].reach.max(offset);
        let Array { ty, walk, is_reversed, .. } = self.arrays[array];
        if let Some(cursor) = self.arrays[array].cursor.clone() {
            return self.offset_by("inbounds ", ty, &cursor, &offset.to_string(), 32);
        }
        let stride = if let Walk::Stride(stride) = walk { stride } else { 1 };
        // Unsigned arithmetic in 32 bits hides the stride on a 64-bit machine, so most of it is done in full.
        let is_narrow = self.counter.is_signed || !self.is_plain && self.chance(20);
        let bits = if is_narrow { self.counter.bits.max(32) } else { self.pointer_bits };
        let (index_type, flag) = (Ty::Int(bits), self.counter_flag());
        let mut index = self.position(bits);
        if is_reversed {
            let last = self.last_position();
            let last = self.within(Section::Before, |writer| writer.resize(&last, 32, bits, true));
            index = self.binary(&format!("sub{flag}"), index_type, &last, &index);
        }
        if stride != 1 {
            index = self.binary(&format!("mul{flag}"), index_type, &index, &stride.to_string());
        }
        if offset != 0 {
            index = self.binary(&format!("add{flag}"), index_type, &index, &offset.to_string());
        }
        let index = self.resize(&index, bits, self.pointer_bits, self.counter.is_signed);
        let row = self.start_of_row(array, stride);
        self.offset_by("inbounds ", ty, &row, &index, self.pointer_bits)
    }

    /// Of an element of a table, whose size is a power of two: a fixed one, or one that other data chooses.
    pub fn address_in_table(&mut self, array: usize, count: i32) -> String {
        let mut index = "0".into();
        if count > 1 {
            let data = self.integer(32, 0);
            index = self.value(format!("and i32 {data}, {}", count - 1));
        }
        self.offset_by("inbounds ", self.arrays[array].ty, &format!("%p{array}"), &index, 32)
    }

    /// An element of some array, if possible of this type.
    pub fn element(&mut self, wanted: Ty) -> (String, Ty) {
        let walk = match self.rng.u32(..100) {
            0..3 if self.is_plain => Walk::Stride(2),
            _ if self.is_plain => Walk::Stride(1),
            0..5 => Walk::Table(1),
            5..10 => Walk::Table(self.pick(&[4, 64, 256])),
            10..15 => Walk::Short(self.pick(&[1, 2, 9])),
            15..30 => Walk::Stride(self.pick(&[2, 2, 2, 3, 4, 4, 7])),
            _ => Walk::Stride(1),
        };
        let reads_updated = self.chance(15);
        let is_readable = |array: &Array| {
            matches!(array.walk, Walk::Stride(_))
                && (array.role == Role::Input || reads_updated && array.role == Role::Updated)
        };
        let old = if self.chance(50) { self.any_array(|array| is_readable(array) && array.ty == wanted) } else { None };
        let array = (old.or_else(|| self.new_array(wanted, Role::Input, walk)))
            .or_else(|| self.any_array(|array| is_readable(array) && array.ty == wanted))
            .or_else(|| self.new_array(wanted, Role::Input, Walk::Stride(1)))
            .or_else(|| self.any_array(is_readable))
            .expect("the last array is an ordinary input");
        (self.read(array), self.arrays[array].ty)
    }

    fn read(&mut self, array: usize) -> String {
        let ty = self.arrays[array].ty;
        let address = match self.arrays[array].walk {
            Walk::Table(count) => self.address_in_table(array, count),
            Walk::Short(missing) => {
                let is_there = self.is_before_the_last(missing);
                return self.guarded(&is_there, ty, if ty.is_float() { "1.0" } else { "1" }, |writer| {
                    let address = writer.address(array, 0);
                    writer.load(ty, &address)
                });
            }
            Walk::Stride(stride) => {
                let is_stencil = self.arrays[array].role == Role::Input && self.chance(20);
                let offset = self.rng.i32(0..stride + if is_stencil { 2 } else { 0 });
                self.address(array, offset)
            }
        };
        self.load(ty, &address)
    }

    /// Whether `count` more positions follow this one.
    pub fn is_before_the_last(&mut self, count: i32) -> String {
        let (position, last) = (self.position(32), self.last_position());
        let limit = self.value(format!("sub nsw i32 {last}, {}", count * self.counter.step));
        self.value(format!("icmp sle i32 {position}, {limit}"))
    }
}
