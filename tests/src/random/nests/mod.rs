//! Loop nests of the kinds that a vectoriser meets, whose compiled code must agree with the interpreter.
//!
//! A program is one function with one innermost loop, and `sweep.c` calls it. Its variables are in memory, as a front
//! end leaves them. Its floats are small whole numbers wherever order, fusing or a flushed subnormal could matter.

mod arrays;
mod campaign;
mod counter;
mod floats;
mod idioms;
mod integers;
mod reductions;
mod statements;
mod writer;

pub use campaign::{Tally, check, status_of_reading};
use writer::{Section, Ty, Writer};

/// As `sweep.c` has it.
const ARRAYS: usize = 5;

struct Program {
    seed: u64,
    /// Defines `@loopSEED`.
    function: String,
    declarations: Vec<String>,
    /// The fields of `struct Shape` in `sweep.c`.
    shape: Vec<i32>,
}

impl Program {
    /// The width of a pointer changes the types of indices, and never a result.
    fn new(seed: u64, pointer_bits: u32) -> Self {
        let mut writer = Writer::new(seed, pointer_bits);
        let hints = writer.choose_hints();
        let loop_id = 1000 + seed;
        writer.write_nest(&if hints.is_empty() { String::new() } else { format!(", !llvm.loop !{loop_id}") });
        let (shortest, longest) = writer.lengths();
        let (overlapping, neighbour) = writer.choose_overlap().map_or((-1, -1), |(a, b)| (a as i32, b as i32));
        let mut shape = vec![seed as i32, shortest, longest, overlapping, neighbour];
        shape.extend(writer.arrays.iter().flat_map(|array| array.shape(&writer.counter)));
        let promise = |index| {
            if writer.arrays.get(index).is_some_and(|it: &arrays::Array| it.is_noalias) { "noalias " } else { "" }
        };
        let pointers: String = (0..ARRAYS).map(|index| format!("ptr {}%p{index}, ", promise(index))).collect();
        let size = writer.pick(&["", "", "", "", "", "", "", "", "", "", "", " optsize"]);
        let mut function = format!(
            "define i64 @loop{seed}({pointers}i32 %length, i32 %x, i32 %y) nounwind{size} {{\nentry:\n{}}}\n",
            writer.text()
        );
        if !hints.is_empty() {
            function += &format!("!{loop_id} = distinct !{{!{loop_id}, {}}}\n", hints.join(", "));
        }
        Self { seed, function, declarations: writer.declarations, shape }
    }
}

/// With a `main` that has each program swept. It lacks `@sweep`.
fn module(programs: &[Program], is_detailed: bool) -> String {
    let (mut text, mut calls) = (String::new(), String::new());
    for Program { seed, function, shape, .. } in programs {
        let fields = shape.iter().chain(&[0; 5 * ARRAYS]).take(5 + 5 * ARRAYS).map(|field| format!("i32 {field}"));
        let fields: Vec<_> = fields.collect();
        text += &format!("@shape{seed} = constant [{} x i32] [{}]\n{function}", fields.len(), fields.join(", "));
        calls += &format!("  call void @sweep(ptr @loop{seed}, ptr @shape{seed}, i32 {})\n", u8::from(is_detailed));
    }
    let declarations = programs.iter().flat_map(|program| program.declarations.iter().map(String::as_str));
    text.extend(declarations.collect::<std::collections::BTreeSet<_>>());
    format!("{text}define i32 @main() {{\n{calls}  ret i32 0\n}}\n")
}

impl Writer {
    fn choose_hints(&mut self) -> Vec<String> {
        let mut hints = Vec::new();
        let mut hint = |name: &str, value: String| hints.push(format!("!{{!\"llvm.loop.{name}\", {value}}}"));
        if self.chance(25) {
            self.has_hints = true;
            hint("vectorize.enable", "i1 true".into());
            let (width, count) = (self.pick(&[0, 0, 2, 4, 4, 8, 16]), self.pick(&[0, 0, 0, 1, 2, 2, 4]));
            if width > 0 {
                hint("vectorize.width", format!("i32 {width}"));
            }
            if count > 0 {
                hint("interleave.count", format!("i32 {count}"));
            }
            if self.chance(35) {
                hint("vectorize.predicate.enable", format!("i1 {}", self.chance(80)));
            }
            self.forced_lanes = width * if count > 0 { count } else { 4 };
        }
        hints
    }

    /// Four vectors of 32 bytes are the most that one iteration takes unasked.
    fn lengths(&self) -> (i32, i32) {
        let narrowest = self.arrays.iter().map(|array| array.ty.bytes()).min().unwrap_or(4).min(4);
        let lanes = self.forced_lanes.max(4 * 32 / narrowest);
        self.counter.lengths.unwrap_or((0, if lanes > 32 { lanes + lanes / 8 + 1 } else { 2 * lanes + 3 }))
    }

    /// Makes the function's result depend on a value, after each run of the innermost loop.
    fn observe(&mut self, value: &str, ty: Ty) {
        self.within(Section::After, |writer| {
            let wide = writer.resize(value, ty.bits(), 64, false);
            let old = writer.load(Ty::Int(64), "%seen");
            let scaled = writer.value(format!("mul i64 {old}, 1000003"));
            let new = writer.value(format!("add i64 {scaled}, {wide}"));
            writer.store(Ty::Int(64), &new, "%seen");
        });
    }

    /// The same for what an integer variable holds by then.
    fn observe_variable(&mut self, slot: &str, ty: Ty) {
        let last = self.within(Section::After, |writer| writer.load(ty, slot));
        self.observe(&last, ty);
    }
}
