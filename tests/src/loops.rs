//! Random loop nests over narrow integers, whose counters wrap within a few iterations.
//!
//! `@f` takes three integers and returns a digest of all that it saw and wrote. Its variables are in memory, as a front
//! end leaves them, so it is meant to go through `mem2reg` first.

mod idioms;

use std::fmt::Write;

use fastrand::Rng;

const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const ARRAY_LENGTH: u32 = 96;

pub struct Program {
    pub text: String,
    /// The width of the parameters.
    pub bits: u32,
}

pub fn generate(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let bits = rng.u32(3..=5);
    let variables = ["%a", "%b", "%c"].map(String::from).into();
    let mut writer = Writer {
        rng,
        ty: format!("i{bits}"),
        bits,
        variables,
        counters: Vec::new(),
        slots: String::new(),
        code: String::new(),
        names: 0,
    };
    for _ in 0..writer.rng.u32(1..=2) {
        match writer.rng.u32(..8) {
            0 => writer.write_counting_loop(),
            1..=3 => writer.write_plain_loop(),
            _ => writer.write_loop(0),
        }
    }
    for variable in writer.variables.clone() {
        let value = writer.load(&variable);
        writer.observe(&value);
    }
    let Writer { ty, slots, code, .. } = writer;
    let text = format!(
        "@left = global [{ARRAY_LENGTH} x i16] zeroinitializer\n@right = global [{ARRAY_LENGTH} x i16] zeroinitializer\n\
         @cell = global i16 1\n@text = global [16 x i8] c\"one\\00\\00two more\\00a\\00\"\ndeclare void @exit(i32) noreturn\n\
         define i64 @f({ty} %x, {ty} %y, {ty} %z) {{\nentry:\n%a = alloca {ty}\n%b = alloca {ty}\n%c = alloca {ty}\n\
         %seen = alloca i64\n{slots}store i64 0, ptr %seen\nstore {ty} %x, ptr %a\nstore {ty} %y, ptr %b\n\
         store {ty} %z, ptr %c\ncall void @fill()\n{code}%digest = load i64, ptr %seen\n\
         %result = call i64 @digest(i64 %digest)\nret i64 %result\n}}\n{}",
        helpers()
    );
    Program { text, bits }
}

fn helpers() -> String {
    let words = ARRAY_LENGTH / 4;
    let each_word = |work: &str| {
        format!(
            "entry:\nbr label %loop\nloop:\n%i = phi i64 [0, %entry], [%next, %loop]\n{work}\n%next = add i64 %i, 1\n\
             %done = icmp eq i64 %next, {words}\nbr i1 %done, label %end, label %loop\nend:\n"
        )
    };
    let address = "%r = getelementptr i64, ptr @right, i64 %i";
    let fill = each_word(&format!("{address}\n%v = mul i64 %i, 81985529216486895\nstore i64 %v, ptr %r, align 2"));
    let digest = each_word(&format!(
        "%sum = phi i64 [%seed, %entry], [%new, %loop]\n{address}\n%l = getelementptr i64, ptr @left, i64 %i\n\
         %u = load i64, ptr %l, align 2\n%v = load i64, ptr %r, align 2\n%m = mul i64 %sum, 31\n%n = add i64 %m, %u\n\
         %o = mul i64 %n, 31\n%new = add i64 %o, %v"
    ));
    format!(
        "define void @fill() noinline optnone {{\n{fill}ret void\n}}\n\
         define i64 @digest(i64 %seed) noinline optnone {{\n{digest}%c = load i16, ptr @cell\n\
         %w = zext i16 %c to i64\n%all = add i64 %new, %w\nret i64 %all\n}}\n\
         !0 = distinct !{{!0, !1}}\n!1 = !{{!\"llvm.loop.unroll.count\", i32 3}}\n\
         !2 = distinct !{{!2, !3}}\n!3 = !{{!\"llvm.loop.mustprogress\"}}\n"
    )
}

struct Writer {
    rng: Rng,
    ty: String,
    bits: u32,
    variables: Vec<String>,
    /// Of the loops around the present point.
    counters: Vec<String>,
    slots: String,
    code: String,
    names: u32,
}

impl Writer {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, text: String) {
        writeln!(self.code, "{text}").expect("a string can be written to");
    }

    fn value(&mut self, text: String) -> String {
        let name = self.name("%t");
        self.line(format!("{name} = {text}"));
        name
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn load(&mut self, slot: &str) -> String {
        self.value(format!("load {}, ptr {slot}", self.ty))
    }

    fn store(&mut self, value: &str, slot: &str) {
        self.line(format!("store {} {value}, ptr {slot}", self.ty));
    }

    fn constant(&mut self) -> String {
        let half = 1 << (self.bits - 1);
        let any = self.rng.i32(-half..half);
        self.pick(&[0, 0, 1, -1, 2, half - 1, -half, any, any]).to_string()
    }

    fn invariant(&mut self) -> String {
        if self.rng.bool() { self.constant() } else { self.pick(&["%x", "%y", "%z"]).into() }
    }

    fn flags(&mut self) -> &'static str {
        self.pick(&["", "", "", "nsw", "nuw"])
    }

    fn counter(&mut self) -> String {
        let slots = if self.counters.is_empty() || self.rng.u32(..5) == 0 { &self.variables } else { &self.counters };
        let slot = self.pick(&slots.clone());
        self.load(&slot)
    }

    fn operand(&mut self) -> String {
        if self.rng.u32(..3) == 0 { self.counter() } else { self.invariant() }
    }

    fn expression(&mut self) -> String {
        let counter = self.counter();
        let (flags, other) = (self.flags(), self.operand());
        let operation = match self.rng.u32(..16) {
            0..=2 => format!("add {flags} {} {counter}, {other}", self.ty),
            3 => format!("sub {flags} {} {other}, {counter}", self.ty),
            4 => format!("mul {flags} {} {counter}, {other}", self.ty),
            5 => format!("{} {} {counter}, 1", self.pick(&["shl", "lshr", "ashr"]), self.ty),
            6 => format!("{} {} {counter}, 3", self.pick(&["udiv", "sdiv", "urem", "srem", "and"]), self.ty),
            7 => format!(
                "call {0} @llvm.{1}.{0}({0} {counter}, {0} {other})",
                self.ty.clone(),
                self.pick(&["smin", "smax", "umin", "umax"])
            ),
            _ => return counter,
        };
        self.value(operation)
    }

    fn compare(&mut self, predicate: &str, lhs: &str, rhs: &str) -> String {
        self.value(format!("icmp {predicate} {} {lhs}, {rhs}", self.ty))
    }

    fn condition(&mut self) -> String {
        let lhs = if self.rng.u32(..5) == 0 { self.invariant() } else { self.expression() };
        let (predicate, rhs) = (self.pick(&PREDICATES), self.operand());
        let test = self.compare(predicate, &lhs, &rhs);
        self.perhaps_combined(test)
    }

    fn perhaps_combined(&mut self, test: String) -> String {
        if self.rng.u32(..8) != 0 {
            return test;
        }
        let other = self.condition();
        let forms = [
            format!("and i1 {test}, {other}"),
            format!("or i1 {test}, {other}"),
            format!("select i1 {test}, i1 {other}, i1 false"),
        ];
        let form = self.pick(&forms);
        self.value(form)
    }

    fn extended(&mut self, value: &str) -> String {
        let op = self.pick(&["zext", "sext"]);
        self.value(format!("{op} {} {value} to i64", self.ty))
    }

    fn observe(&mut self, value: &str) {
        let wide = self.extended(value);
        let old = self.value("load i64, ptr %seen".into());
        let factor = self.pick(&[1, 33, 33]);
        let scaled = if factor == 1 { old } else { self.value(format!("mul i64 {old}, {factor}")) };
        let new = self.value(format!("add i64 {scaled}, {wide}"));
        self.line(format!("store i64 {new}, ptr %seen"));
    }

    fn address(&mut self) -> String {
        let index = match self.rng.u32(..8) {
            0 => return "@cell".into(),
            1 => self.invariant(),
            _ => self.expression(),
        };
        let (array, index, element) =
            (self.pick(&["@left", "@right"]), self.extended(&index), self.pick(&["i16", "i16", "i16", "[3 x i8]"]));
        let offset = self.rng.u32(24..28);
        let middle = self.value(format!("getelementptr i16, ptr {array}, i64 {offset}"));
        self.value(format!("getelementptr inbounds {element}, ptr {middle}, i64 {index}"))
    }

    /// Goes on in a new block if the condition holds.
    fn require(&mut self, condition: &str, otherwise: &str) {
        let next = self.name("on");
        self.line(format!("br i1 {condition}, label %{next}, label %{otherwise}\n{next}:"));
    }

    fn fall_into(&mut self, label: &str) {
        self.line(format!("br label %{label}\n{label}:"));
    }

    fn write_statements(&mut self, depth: u32, ways_out: &[&str]) {
        for _ in 0..self.rng.u32(1..=3) {
            match self.rng.u32(..18) {
                0 | 1 => {
                    let value = self.expression();
                    self.observe(&value);
                }
                2 | 3 => {
                    let (slot, flags, step) = (self.pick(&["%a", "%b", "%c"]), self.flags(), self.operand());
                    let old = self.load(slot);
                    let new = if self.rng.u32(..3) == 0 {
                        step
                    } else {
                        self.value(format!("add {flags} {} {old}, {step}", self.ty))
                    };
                    self.store(&new, slot);
                }
                4..=6 => self.write_store(),
                7 => {
                    let (condition, way_out) = (self.condition(), self.pick(ways_out));
                    self.require(&condition, way_out);
                }
                12..=15 => self.write_check(),
                16 => self.write_power_sum(),
                17 => self.write_neighbours(),
                8 if depth < 2 => self.write_loop(depth + 1),
                _ if depth < 3 => {
                    let (condition, end) = (self.condition(), self.name("endif"));
                    self.require(&condition, &end);
                    self.write_statements(depth + 1, ways_out);
                    self.fall_into(&end);
                }
                _ => {}
            }
        }
    }

    fn write_store(&mut self) {
        let to = self.address();
        let value = match self.rng.u32(..3) {
            0 => self.pick(&["0", "257", "5"]).into(),
            1 => {
                let from = self.address();
                self.value(format!("load i16, ptr {from}, align 1"))
            }
            _ => {
                let old = self.value(format!("load i16, ptr {to}, align 1"));
                self.value(format!("add i16 {old}, 3"))
            }
        };
        self.line(format!("store i16 {value}, ptr {to}, align 1"));
    }

    fn write_loop(&mut self, depth: u32) {
        let [slot, top, latch, end] = ["%i", "top", "latch", "end"].map(|stem| self.name(stem));
        self.slots += &format!("{slot} = alloca {}\n", self.ty);
        let (start, bound, step) = (self.operand(), self.operand(), self.pick(&[1, 1, 1, -1, -1, 2, -2, 3]));
        let sensible = if step > 0 { ["ult", "slt", "ule", "sle", "ne"] } else { ["ugt", "sgt", "uge", "sge", "ne"] };
        let predicate = if self.rng.u32(..8) == 0 { self.pick(&PREDICATES) } else { self.pick(&sensible) };
        if self.rng.u32(..3) == 0 {
            let condition = self.condition();
            self.store(&start, &slot);
            self.require(&condition, &end);
        }
        self.store(&start, &slot);
        self.counters.push(slot.clone());
        self.fall_into(&top);
        let tests_first = self.rng.bool();
        let approaches = self.rng.u32(..10) == 0;
        let test = |writer: &mut Self, value: &str| {
            let bound = if approaches { writer.approach(step, predicate) } else { bound.clone() };
            let test = writer.compare(predicate, value, &bound);
            writer.perhaps_combined(test)
        };
        if tests_first {
            let now = self.load(&slot);
            let condition = test(self, &now);
            self.require(&condition, &end);
        }
        self.write_statements(depth, &[&end, &latch]);
        self.fall_into(&latch);
        let (now, flags) = (self.load(&slot), self.flags());
        let next = self.value(format!("add {flags} {} {now}, {step}", self.ty));
        self.store(&next, &slot);
        let hint = self.pick(&["", "", ", !llvm.loop !0", ", !llvm.loop !2"]);
        if tests_first {
            self.line(format!("br label %{top}{hint}\n{end}:"));
        } else {
            let tested = self.pick(&[&next, &next, &now]);
            let condition = test(self, tested);
            self.line(format!("br i1 {condition}, label %{top}, label %{end}{hint}\n{end}:"));
        }
        self.counters.pop();
        if self.rng.bool() {
            let last = self.load(&slot);
            self.observe(&last);
        }
    }
}
