//! Accesses with `!tbaa` to memory that is used at one type after another.
//!
//! C's rule holds: a store gives a cell its type, and a load has that type, or `char`, or no tag.

use super::list;
use crate::random::builder::{Builder, Ty, Value};

const TREE: &str = r#"!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"long", !1, i64 0}
!4 = !{!"float", !1, i64 0}
!5 = !{!"box", !2, i64 0}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !4, i64 0}
!14 = !{!5, !2, i64 0}
"#;
const WORD: Ty = Ty::int(32);
const CELLS: usize = 2;
const POINTERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Also for a cell whose type depends on the path.
    Char,
    Int,
    Long,
    Float,
    /// A struct that holds an `int`.
    Box,
}

#[derive(Clone)]
struct Cells {
    /// The cell that each of `%p0`, `%p1`… points to. The function cannot tell.
    targets: [usize; POINTERS],
    kinds: [Kind; CELLS],
    /// The value that was last stored or loaded, which the next store often repeats.
    latest: Value,
    sum: Value,
}

impl Builder<'_> {
    pub(super) fn tagged_accesses(&mut self) -> Value {
        self.helper(TREE.into());
        let memory = [(); CELLS].map(|()| if self.chance(50) { self.global(WORD) } else { self.local(WORD) });
        let targets = [(); POINTERS].map(|()| usize::from(self.chance(30)));
        let pointers = (0..POINTERS).map(|index| format!("ptr %p{index}"));
        let params: Vec<_> = pointers.chain(["i32 %x".into(), "i1 %c".into()]).collect();
        let callee = self.function("i32", &params, |inner| {
            let x = Value { ty: WORD, name: "%x".into() };
            let mut cells = Cells { targets, kinds: [Kind::Char; CELLS], latest: x.clone(), sum: x };
            for _ in 0..inner.rng.u32(4..14) {
                match inner.rng.u32(..12) {
                    0 | 1 => inner.tagged_branches(&mut cells),
                    2 => inner.tagged_loop(&mut cells),
                    _ => inner.tagged_access(&mut cells),
                }
            }
            inner.line(&format!("ret {}", cells.sum));
        });
        for cell in &memory {
            let start = self.operand(WORD);
            self.line(&format!("store {start}, ptr {cell}"));
        }
        let (x, condition) = (self.variable(WORD), self.condition(Ty::int(1)));
        let args = list(&targets.map(|cell| format!("ptr {}", memory[cell])));
        let sum = self.emit(WORD, &format!("call i32 {callee}({args}, {x}, {condition})"));
        memory.iter().fold(sum, |sum, cell| {
            let left = self.emit(WORD, &format!("load i32, ptr {cell}"));
            self.mix(sum, left)
        })
    }

    fn tagged_access(&mut self, cells: &mut Cells) {
        let pointer = self.rng.u32(..POINTERS as u32) as usize;
        if self.chance(55) { self.tagged_store(cells, pointer) } else { self.tagged_load(cells, pointer) }
    }

    fn tagged_store(&mut self, cells: &mut Cells, pointer: usize) {
        if self.chance(50) {
            cells.latest = if self.chance(50) { cells.sum.clone() } else { self.constant(WORD) };
        }
        let kind = self.pick(&[Kind::Char, Kind::Int, Kind::Int, Kind::Long, Kind::Long, Kind::Float, Kind::Box]);
        let mut value = cells.latest.clone();
        if kind == Kind::Float {
            value = self.emit(WORD.with_float("float"), &format!("bitcast {value} to float"));
        }
        self.line(&format!("store {value}, ptr %p{pointer}, !tbaa !1{}", kind as u32));
        cells.kinds[cells.targets[pointer]] = kind;
    }

    fn tagged_load(&mut self, cells: &mut Cells, pointer: usize) {
        let kind = match cells.kinds[cells.targets[pointer]] {
            _ if self.chance(10) => Kind::Char,
            Kind::Box if self.chance(50) => Kind::Int,
            kind => kind,
        };
        let ty = if kind == Kind::Float { WORD.with_float("float") } else { WORD };
        let tag = if self.chance(5) { String::new() } else { format!(", !tbaa !1{}", kind as u32) };
        let loaded = self.emit(ty, &format!("load {ty}, ptr %p{pointer}{tag}"));
        cells.latest = if ty == WORD { loaded } else { self.emit(WORD, &format!("bitcast {loaded} to i32")) };
        cells.sum = self.mix(cells.sum.clone(), cells.latest.clone());
    }

    /// The arms are often alike but for their tags, which invites hoisting and sinking.
    fn tagged_branches(&mut self, cells: &mut Cells) {
        let (labels, end) = ([self.fresh("arm"), self.fresh("arm")], self.fresh("end"));
        self.line(&format!("br i1 %c, label %{}, label %{}", labels[0], labels[1]));
        let shared = self.rng.u32(..POINTERS as u32) as usize;
        let [first, second] = labels.each_ref().map(|label| {
            let mut arm = cells.clone();
            self.start_block(label);
            for _ in 0..self.rng.u32(..3) {
                if self.chance(60) { self.tagged_store(&mut arm, shared) } else { self.tagged_access(&mut arm) }
            }
            self.jump(&end);
            arm
        });
        self.start_block(&end);
        let incoming = format!("[ {}, %{} ], [ {}, %{} ]", first.sum.name, labels[0], second.sum.name, labels[1]);
        cells.sum = self.emit(WORD, &format!("phi i32 {incoming}"));
        cells.kinds =
            std::array::from_fn(
                |cell| if first.kinds[cell] == second.kinds[cell] { first.kinds[cell] } else { Kind::Char },
            );
    }

    fn tagged_loop(&mut self, cells: &mut Cells) {
        let (before, body, exit) = (self.block.clone(), self.fresh("loop"), self.fresh("exit"));
        let (index, carried, start) = (self.fresh("%i"), self.fresh("%sum"), cells.sum.name.clone());
        let limit = self.named("and i32 %x, 3");
        self.jump(&body);
        self.start_block(&body);
        let phis = self.text.len();
        cells.kinds = [Kind::Char; CELLS];
        cells.sum.name.clone_from(&carried);
        for _ in 0..self.rng.u32(2..6) {
            self.tagged_access(cells);
        }
        let next = self.named(&format!("add i32 {index}, 1"));
        let again = self.named(&format!("icmp ult i32 {index}, {limit}"));
        self.line(&format!("br i1 {again}, label %{body}, label %{exit}"));
        let counting = format!("  {index} = phi i32 [ 0, %{before} ], [ {next}, %{body} ]\n");
        let summing = format!("  {carried} = phi i32 [ {start}, %{before} ], [ {}, %{body} ]\n", cells.sum.name);
        self.text.insert_str(phis, &(counting + &summing));
        self.start_block(&exit);
    }
}
