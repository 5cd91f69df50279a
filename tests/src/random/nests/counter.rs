//! The loops themselves: an outer one over a few rows, and the ways of counting the inner one.

use super::writer::{Section, Ty, Writer};

#[derive(Default)]
pub struct Counter {
    pub bits: u32,
    pub is_signed: bool,
    pub step: i32,
    pub rows: i32,
    /// The shortest and the longest, if the loop is not right for all.
    pub lengths: Option<(i32, i32)>,
    /// The `i32` that says how many iterations there are.
    pub length: String,
    /// Takes each of `0, step, … (length - 1) * step`, upwards or downwards.
    pub position: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `for (i = start; i < end; i += step)`
    Up,
    /// `for (i = end; i > start; i -= step)`
    Down,
    /// `do … while (++i != end)` in 8 bits, up to 256 times.
    Wrapping,
}

impl Writer {
    fn choose_counter(&mut self) -> Form {
        let form = self.pick(&[[Form::Up; 33].as_slice(), &[Form::Down; 6], &[Form::Wrapping]].concat());
        let pointer = self.pointer_bits;
        let bits = self.pick(&[32, 32, 32, 32, 32, 32, 32, pointer, pointer, pointer, pointer, pointer, 16, 8, 64]);
        let bits = if form == Form::Wrapping {
            8
        } else if self.is_plain && bits < 32 {
            32
        } else {
            bits
        };
        let step = if bits > 8 && !self.is_plain && self.chance(12) { self.pick(&[2, 3]) } else { 1 };
        let any = self.rng.i32(1..140);
        let constant = self.pick(&[3, 4, 7, 8, 16, 17, 31, 32, 64, 65, 100, 128, any, any, any]);
        let is_constant = form != Form::Wrapping && self.chance(15);
        self.counter = Counter {
            bits,
            is_signed: bits > 8 && self.chance(60),
            step,
            rows: if self.chance(15) { self.rng.i32(2..=3) } else { 1 },
            lengths: if form == Form::Wrapping {
                Some((250, 256))
            } else {
                is_constant.then_some((constant, constant))
            },
            length: if is_constant { constant.to_string() } else { "%length".into() },
            position: String::new(),
        };
        form
    }

    pub fn write_nest(&mut self, hints: &str) {
        let form = self.choose_counter();
        self.line("%seen = alloca i64".into());
        self.store(Ty::Int(64), "0", "%seen");
        self.within(Section::Before, |writer| {
            writer.line("br label %rows".into());
            writer.label("rows");
            writer.line("%row = phi i32 [ 0, %entry ], [ %next.row, %end ]".into());
        });
        self.write_innermost(form, hints);
        // A count that the optimiser cannot see keeps the outer loop a loop.
        let rows = self.counter.rows;
        self.within(Section::After, |writer| {
            let spare = writer.value("lshr i32 %length, 20".into());
            let rows = if rows > 1 { writer.value(format!("add i32 {spare}, {rows}")) } else { "1".into() };
            writer.line("%next.row = add nsw i32 %row, 1".into());
            let more = writer.value(format!("icmp slt i32 %next.row, {rows}"));
            writer.line(format!("br i1 {more}, label %rows, label %return"));
            writer.label("return");
            let result = writer.load(Ty::Int(64), "%seen");
            writer.line(format!("ret i64 {result}"));
        });
    }

    fn write_innermost(&mut self, form: Form, hints: &str) {
        let Counter { bits, is_signed, step, .. } = self.counter;
        let ty = Ty::Int(bits);
        let start = if form == Form::Wrapping { 0 } else { self.pick(&[0, 0, 0, 0, 0, 1, 5]) };
        let (length, flag) = (self.counter.length.clone(), self.counter_flag());
        let span = self.value(format!("mul nsw i32 {length}, {step}"));
        let end = self.value(format!("add nsw i32 {span}, {start}"));
        let (start, end) = (start.to_string(), self.resize(&end, 32, bits, is_signed));
        let (first, last) = if form == Form::Down { (&end, &start) } else { (&start, &end) };
        let slot = self.variable(ty, first);
        let order = format!("{}{}", if is_signed { 's' } else { 'u' }, if form == Form::Down { "gt" } else { "lt" });
        let test = format!("icmp {}", if form == Form::Wrapping || self.chance(15) { "ne" } else { &order });
        let now = self.within(Section::Top, |writer| {
            writer.line("br label %test".into());
            writer.label("test");
            let now = writer.load(ty, &slot);
            if form != Form::Wrapping {
                let more = writer.binary(&test, ty, &now, last);
                writer.line(format!("br i1 {more}, label %body, label %end"));
                writer.label("body");
            }
            let least =
                if form == Form::Down { writer.binary("add", ty, &start, &step.to_string()) } else { start.clone() };
            writer.counter.position = writer.binary(&format!("sub{flag}"), ty, &now, &least);
            now
        });
        self.within(Section::After, |writer| writer.label("end"));
        self.within(Section::Body, |writer| writer.write_statements(0));
        self.within(Section::Latch, |writer| {
            let op = if form == Form::Down { "sub" } else { "add" };
            let next = writer.binary(&format!("{op}{flag}"), ty, &now, &step.to_string());
            writer.store(ty, &next, &slot);
            if form == Form::Wrapping {
                let more = writer.binary(&test, ty, &next, last);
                writer.line(format!("br i1 {more}, label %test, label %end{hints}"));
            } else {
                writer.line(format!("br label %test{hints}"));
            }
        });
        if self.chance(10) {
            self.observe_variable(&slot, ty);
        }
    }

    /// As in C, only signed arithmetic promises not to wrap.
    pub fn counter_flag(&self) -> &'static str {
        if self.counter.is_signed { " nsw" } else { "" }
    }

    pub fn position(&mut self, bits: u32) -> String {
        self.resize(&self.counter.position.clone(), self.counter.bits, bits, self.counter.is_signed)
    }
}
