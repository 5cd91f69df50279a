//! Random straight-line code whose lanes are nearly alike, through pointers that may overlap.

use std::fmt::Write;

use fastrand::Rng;

/// Each pointer may move this many elements into its array.
pub const MAX_SHIFT: u32 = 12;
const ELEMENTS: usize = 64;

/// What all lanes compute, before each departs from it a little.
enum Recipe {
    /// An array, the first element, and the step from lane to lane.
    Load(usize, i64, i64),
    Constant,
    Shared,
    Carried,
    Binary(&'static str, Box<[Recipe; 2]>),
    Call(&'static str, Box<[Recipe; 2]>),
    Choice(Box<[Recipe; 2]>),
    /// Extends both, does two operations and truncates.
    Wide(&'static str, &'static str, Box<[Recipe; 2]>),
}

struct Writer {
    rng: Rng,
    ty: &'static str,
    /// The instructions of each lane, in their order.
    lanes: Vec<Vec<String>>,
    count: usize,
    /// One in how many steps differs from the recipe.
    regularity: u32,
}

/// `@f` takes the shifts of its three pointers, and leaves its results in globals.
pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let ty = ["i8", "i16", "i32", "i32", "i64", "float", "double"][rng.usize(..7)];
    let count = [2, 3, 4, 4, 4, 6, 8, 8, 16][rng.usize(..9)];
    let (is_restricted, regularity) = (rng.bool(), [6, 30, 1000][rng.usize(..3)]);
    let mut writer = Writer { rng, ty, lanes: vec![Vec::new(); count], count: 0, regularity };
    let body = writer.kernel();
    let mut text = String::new();
    let arrays = if is_restricted { ["a", "b", "c"] } else { ["a", "a", "a"] };
    for name in ["a", "b", "c", "seen"] {
        let elements: Vec<String> = (0..ELEMENTS).map(|_| format!("{ty} {}", writer.number())).collect();
        writeln!(text, "@{name} = global [{ELEMENTS} x {ty}] [{}]", elements.join(", ")).expect("a string");
    }
    let pointer = if is_restricted { "ptr noalias" } else { "ptr" };
    let places = (0..3).map(|it| format!("%p{it} = getelementptr {ty}, ptr @{}, i32 %s{it}\n", arrays[it]));
    let (places, shared) = (places.collect::<String>(), writer.number());
    text + &format!(
        "define void @touch(ptr %p) {{\n%old = load {ty}, ptr %p\nstore {ty} %old, ptr @seen\n\
         store {ty} {shared}, ptr %p\nret void\n}}\n\
         define void @kernel({pointer} %p0, {pointer} %p1, {pointer} %p2, {ty} %k) {{\n{body}}}\n\
         define void @f(i32 %s0, i32 %s1, i32 %s2) {{\n{places}\
         call void @kernel(ptr %p0, ptr %p1, ptr %p2, {ty} {shared})\nret void\n}}\n"
    )
}

impl Writer {
    fn is_float(&self) -> bool {
        !self.ty.starts_with('i')
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.usize(..words.len())]
    }

    fn departs(&mut self) -> bool {
        self.rng.u32(..self.regularity) == 0
    }

    fn number(&mut self) -> String {
        match self.ty {
            "float" | "double" => format!("{}.0", self.rng.i32(-9..10)),
            "i8" => self.rng.i8(..).to_string(),
            "i16" => self.rng.i16(..).to_string(),
            _ => (self.rng.i32(..) >> self.rng.u32(..32)).to_string(),
        }
    }

    fn operator(&mut self) -> &'static str {
        let ints =
            ["add", "add", "add nsw", "sub", "sub nuw", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv"];
        self.pick(if self.is_float() { &["fadd", "fsub", "fmul"] } else { &ints })
    }

    fn recipe(&mut self, depth: u32) -> Recipe {
        let kind = self.rng.u32(if depth == 0 { 0..7 } else { 4..16 });
        if kind < 7 {
            let step = [1, 1, 1, 1, -1, 2, 0][self.rng.usize(..7)];
            let load = Recipe::Load(self.rng.usize(..3), self.rng.i64(0..3) + if step < 0 { 15 } else { 0 }, step);
            return match kind {
                0 => Recipe::Constant,
                1 => Recipe::Shared,
                2 => Recipe::Carried,
                _ => load,
            };
        }
        let operands = Box::new([self.recipe(depth - 1), self.recipe(depth - 1)]);
        match kind {
            7 => Recipe::Choice(operands),
            8 if !self.is_float() => Recipe::Call(self.pick(&["smax", "umin", "uadd.sat", "ssub.sat"]), operands),
            9..12 if matches!(self.ty, "i8" | "i16") => {
                let last = self.pick(&["lshr", "ashr", "shl", "smin", "umax", "smax", "umin", "udiv", "abs"]);
                Recipe::Wide(self.pick(&["add", "sub", "mul"]), last, operands)
            }
            _ => Recipe::Binary(self.operator(), operands),
        }
    }

    fn step(&mut self, lane: usize, instruction: String) -> String {
        self.count += 1;
        self.lanes[lane].push(format!("%v{} = {instruction}", self.count));
        format!("%v{}", self.count)
    }

    fn element(&mut self, lane: usize, base: &str, index: i64) -> String {
        self.step(lane, format!("getelementptr {}, ptr {base}, i32 {index}", self.ty))
    }

    fn store(&mut self, lane: usize, value: &str, base: &str, index: i64) {
        let address = self.element(lane, base, index);
        self.lanes[lane].push(format!("store {} {value}, ptr {address}", self.ty));
    }

    fn value(&mut self, recipe: &Recipe, lane: usize) -> String {
        let ty = self.ty;
        let value = match recipe {
            &Recipe::Load(array, first, step) => {
                let index = if self.departs() { self.rng.i64(0..8) } else { first + step * lane as i64 };
                let address = self.element(lane, &format!("%p{array}"), index);
                self.step(lane, format!("load {ty}, ptr {address}"))
            }
            Recipe::Constant => self.number(),
            Recipe::Shared => "%k".into(),
            Recipe::Carried => format!("%carried{lane}"),
            Recipe::Binary(_, operands) if self.departs() => self.value(&operands[0], lane),
            Recipe::Binary(op, operands) => {
                let op = if self.departs() { self.operator() } else { op };
                let [a, b] = self.operands(operands, lane);
                let b = if matches!(op, "shl" | "lshr" | "ashr" | "udiv") { self.rng.u32(1..8).to_string() } else { b };
                self.step(lane, format!("{op} {ty} {a}, {b}"))
            }
            Recipe::Call(name, operands) => {
                let [a, b] = self.operands(operands, lane);
                self.step(lane, format!("call {ty} @llvm.{name}({ty} {a}, {ty} {b})"))
            }
            Recipe::Choice(operands) => {
                let [a, b] = self.operands(operands, lane);
                let tests = if self.is_float() { ["fcmp olt", "fcmp ogt"] } else { ["icmp slt", "icmp sgt"] };
                let test = tests[usize::from(self.departs())];
                let condition = self.step(lane, format!("{test} {ty} {a}, {b}"));
                self.step(lane, format!("select i1 {condition}, {ty} {a}, {ty} %k"))
            }
            Recipe::Wide(first, last, operands) => self.wide(first, last, operands, lane),
        };
        let value =
            if self.is_float() && self.departs() { self.step(lane, format!("fneg {ty} {value}")) } else { value };
        if self.departs() {
            let index = self.rng.i64(1..ELEMENTS as i64);
            self.store(lane, &value, "@seen", index);
        }
        value
    }

    fn operands(&mut self, recipes: &[Recipe; 2], lane: usize) -> [String; 2] {
        let [a, b] = [self.value(&recipes[0], lane), self.value(&recipes[1], lane)];
        if self.departs() { [b, a] } else { [a, b] }
    }

    fn wide(&mut self, first: &str, last: &str, recipes: &[Recipe; 2], lane: usize) -> String {
        let ty = self.ty;
        let is_signed = (last.starts_with('s') || last == "ashr") != self.departs();
        let extension = if is_signed { "sext" } else { "zext" };
        let [a, b] = self.operands(recipes, lane).map(|it| self.step(lane, format!("{extension} {ty} {it} to i32")));
        let both = self.step(lane, format!("{first} i32 {a}, {b}"));
        let number = if self.departs() { self.rng.u32(1..20) } else { 3 };
        let result = match last {
            "abs" => format!("call i32 @llvm.abs(i32 {both}, i1 true)"),
            "lshr" | "ashr" | "shl" | "udiv" => format!("{last} i32 {both}, {number}"),
            _ => format!("call i32 @llvm.{last}(i32 {both}, i32 {})", 40 * number),
        };
        let result = self.step(lane, result);
        self.step(lane, format!("trunc i32 {result} to {ty}"))
    }

    /// The lanes' instructions so far: one lane after the other, in step, or at random.
    fn interleaved(&mut self) -> String {
        let mut queues: Vec<_> = self.lanes.iter_mut().map(|lane| std::mem::take(lane).into_iter()).collect();
        let (style, mut turn, mut text) = (self.rng.u32(..3), 0, String::new());
        while !queues.is_empty() {
            turn = [0, turn + 1, self.rng.usize(..)][style as usize] % queues.len();
            match queues[turn].next() {
                Some(instruction) => text += &(instruction + "\n"),
                None => drop(queues.remove(turn)),
            }
            if self.rng.u32(..20 * self.regularity) == 0 {
                text += &format!("call void @touch(ptr %p{})\n", self.rng.usize(..3));
            }
        }
        text
    }

    /// Stores the values, reduces them, or builds a vector of them.
    fn consume(&mut self, values: &[String]) -> String {
        let (ty, count) = (self.ty, values.len());
        let (kind, array) = (self.rng.u32(..5), format!("%p{}", self.rng.usize(..3)));
        if kind < 3 {
            let is_reversed = self.rng.u32(..4) == 0;
            for (lane, value) in values.iter().enumerate() {
                self.store(lane, value, &array, if is_reversed { count - lane } else { lane } as i64);
            }
            return self.interleaved();
        }
        let text = self.interleaved();
        if kind == 3 && !self.is_float() {
            let op = self.pick(&["add", "add", "xor", "mul", "smax", "umin"]);
            let link = |all: String, value: &String| match op {
                "smax" | "umin" => self.step(0, format!("call {ty} @llvm.{op}({ty} {all}, {ty} {value})")),
                _ => self.step(0, format!("{op} {ty} {value}, {all}")),
            };
            let total = values.iter().fold("%k".to_owned(), link);
            self.store(0, &total, &array, 0);
        } else {
            let vector = format!("<{} x {ty}>", count.next_power_of_two() << self.rng.usize(..2));
            let insert = |all: String, (lane, value)| {
                self.step(0, format!("insertelement {vector} {all}, {ty} {value}, i32 {lane}"))
            };
            let built = values.iter().enumerate().fold("zeroinitializer".to_owned(), insert);
            self.lanes[0].push(format!("store {vector} {built}, ptr {array}, align 1"));
        }
        text + &self.interleaved()
    }

    /// A block that runs twice, and carries each lane's last value round.
    fn kernel(&mut self) -> String {
        let (ty, count) = (self.ty, self.lanes.len());
        let (mut body, mut values) = (String::new(), Vec::new());
        for _ in 0..self.rng.u32(1..4) {
            let depth = self.rng.u32(0..4);
            let recipe = self.recipe(depth);
            values = (0..count).map(|lane| self.value(&recipe, lane)).collect();
            body += &self.consume(&values);
        }
        let phi = |(lane, value)| format!("%carried{lane} = phi {ty} [{}, %entry], [{value}, %loop]\n", self.number());
        let phis: String = values.iter().enumerate().map(phi).collect();
        let after = if self.rng.bool() { self.consume(&values) } else { String::new() };
        format!(
            "entry:\nbr label %loop\nloop:\n%again = phi i1 [true, %entry], [false, %loop]\n{phis}{body}\
             br i1 %again, label %loop, label %exit\nexit:\n{after}ret void\n"
        )
    }
}
