//! Random programs with tangled control flow and overlapping memory accesses, and no undefined behaviour.
//!
//! They are written as a front end would write them, with every variable on the stack. Each draws its statements
//! from a small pool, so that there are repeats for the passes to find.

use fastrand::Rng;

const PRELUDE: &str = r#"
@format = private constant [4 x i8] c"%x\0A\00"
@g = global [32 x i8] zeroinitializer, align 16
@h = global [32 x i8] c"0123456789abcdefghijklmnopqrstuv", align 16
@kept = global ptr @h
declare i32 @printf(ptr, ...)
define void @print(i32 %x) nounwind willreturn memory(inaccessiblemem: readwrite) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}
define i32 @sum(ptr readonly captures(none) %p) nounwind willreturn memory(argmem: read) {
  %all = load <4 x i32>, ptr %p, align 1
  %mixed = mul <4 x i32> %all, <i32 3, i32 5, i32 7, i32 11>
  %sum = call i32 @llvm.vector.reduce.add(<4 x i32> %mixed)
  ret i32 %sum
}
define void @fill(ptr captures(none) %p, i32 %x) nounwind willreturn memory(argmem: write) {
  %byte = trunc i32 %x to i8
  call void @llvm.memset(ptr %p, i8 %byte, i32 16, i1 false)
  ret void
}
define void @poke() {
  %p = load ptr, ptr @kept
  %x = load i32, ptr %p, align 1
  %y = add i32 %x, 1
  store i32 %y, ptr %p, align 1
  ret void
}
define void @try(ptr %q, i32 %a, i32 %b) {
  %result = call i32 @f(ptr @g, ptr %q, i32 %a, i32 %b)
  store ptr @h, ptr @kept
  call void @print(i32 %result)
  %g = call i32 @sum(ptr @g)
  %h = call i32 @sum(ptr @h)
  %both = xor i32 %g, %h
  call void @print(i32 %both)
  ret void
}
"#;

const VARIABLES: u32 = 3;
const SLOTS: u32 = 3;

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let pool = (0..rng.usize(3..14)).map(|_| rng.u64(..)).collect();
    let mut writer = Writer { text: PRELUDE.into(), names: 0, uses_memory: rng.u32(..4) > 0, pool };
    writer.function(&mut rng);
    writer.text += "define i32 @main() {\n";
    for _ in 0..10 {
        let q = pick(&mut rng, &["@g", "@h", "getelementptr (i8, ptr @g, i32 4)"]);
        writer.line(format!("call void @try(ptr {q}, i32 {}, i32 {})", rng.i32(-1..8), rng.i32(-1..8)));
    }
    writer.text + "  ret i32 0\n}\n"
}

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

struct Writer {
    text: String,
    names: u32,
    uses_memory: bool,
    /// The seeds of the statements.
    pool: Vec<u64>,
}

impl Writer {
    fn line(&mut self, line: String) {
        self.text += &format!("  {line}\n");
    }

    fn value(&mut self, computation: String) -> String {
        self.names += 1;
        self.line(format!("%t{} = {computation}", self.names));
        format!("%t{}", self.names)
    }

    fn function(&mut self, rng: &mut Rng) {
        self.text += "define i32 @f(ptr %p, ptr %q, i32 %a, i32 %b) {\n";
        self.line("%fuel = alloca i32\n  store i32 6, ptr %fuel\n  %r = alloca ptr\n  store ptr %p, ptr %r".into());
        self.line("%temporary = alloca [16 x i8]".into());
        for index in 0..VARIABLES {
            self.line(format!("%v{index} = alloca i32\n  store i32 {}, ptr %v{index}", pick(rng, &["%a", "%b", "1"])));
        }
        for index in 0..SLOTS {
            self.line(format!("%s{index} = alloca [16 x i8], align 8"));
            self.line(format!("call void @llvm.memset(ptr %s{index}, i8 {index}, i32 16, i1 false)"));
        }
        self.line("br label %b0".into());
        let count = if rng.u32(..8) == 0 { rng.u32(30..70) } else { rng.u32(2..16) };
        for block in 0..count {
            self.text += &format!("b{block}:\n");
            for _ in 0..rng.choice([0, 0, 0, 1, 1, 2, 4]).unwrap_or(0) {
                self.statement(&mut Rng::with_seed(self.pool[rng.usize(..self.pool.len())]));
            }
            self.terminator(rng, block, count);
        }
        self.text += &format!("b{count}:\n");
        let result = self.expression(rng);
        self.line(format!("ret i32 {result}\n}}"));
    }

    fn terminator(&mut self, rng: &mut Rng, block: u32, last: u32) {
        let ahead = |rng: &mut Rng| format!("label %b{}", last.min(block + rng.u32(1..5)));
        let line = match rng.u32(..16) {
            0..5 => format!("br {}", ahead(rng)),
            5..11 => format!("br i1 {}, label %b{}, {}", self.condition(rng), block + 1, ahead(rng)),
            11..13 => {
                let (first, step) = (rng.i32(-1..3), rng.i32(1..3));
                let cases = (0..rng.i32(1..6)).map(|index| format!("i32 {}, {} ", first + index * step, ahead(rng)));
                let cases: String = cases.collect();
                format!("switch i32 {}, {} [ {cases}]", self.operand(rng), ahead(rng))
            }
            13..15 => {
                let fuel = self.value("load i32, ptr %fuel".into());
                let left = self.value(format!("sub i32 {fuel}, 1"));
                self.line(format!("store i32 {left}, ptr %fuel"));
                let again = self.value(format!("icmp sgt i32 {left}, 0"));
                format!("br i1 {again}, label %b{}, {}", rng.u32(..=block), ahead(rng))
            }
            _ => format!("ret i32 {}", self.operand(rng)),
        };
        self.line(line);
    }

    fn operand(&mut self, rng: &mut Rng) -> String {
        match rng.u32(..6) {
            0 | 1 => "%a".into(),
            2 => rng.i32(-1..6).to_string(),
            _ => self.value(format!("load i32, ptr %v{}", rng.u32(..VARIABLES))),
        }
    }

    fn condition(&mut self, rng: &mut Rng) -> String {
        if rng.u32(..5) == 0 {
            let (a, b) = (self.condition(rng), self.condition(rng));
            return self.value(format!("{} i1 {a}, {b}", pick(rng, &["and", "or"])));
        }
        let (a, b) = (self.operand(rng), if rng.u32(..4) == 0 { self.operand(rng) } else { rng.i32(0..5).to_string() });
        self.value(format!("icmp {} i32 {a}, {b}", pick(rng, &["eq", "eq", "ne", "ult", "sgt"])))
    }

    fn expression(&mut self, rng: &mut Rng) -> String {
        let (a, b) = (self.operand(rng), self.operand(rng));
        let computation = match rng.u32(..8) {
            0 | 1 => return rng.i32(-1..9).to_string(),
            2 => format!("select i1 {}, i32 {a}, i32 {b}", self.condition(rng)),
            3 => format!("zext i1 {} to i32", self.condition(rng)),
            _ => format!("{} i32 {a}, {b}", pick(rng, &["add", "sub", "mul", "and", "or", "xor"])),
        };
        self.value(computation)
    }

    /// A pointer to at least 16 bytes.
    fn object(&mut self, rng: &mut Rng) -> String {
        match rng.u32(..12) {
            0..6 => format!("%s{}", rng.u32(..SLOTS)),
            6 => self.value("load ptr, ptr %r".into()),
            7 => {
                let (condition, a, b) = (self.condition(rng), self.object(rng), self.object(rng));
                self.value(format!("select i1 {condition}, ptr {a}, ptr {b}"))
            }
            _ => pick(rng, &["%p", "%p", "%q", "@g", "@h"]).into(),
        }
    }

    fn address(&mut self, rng: &mut Rng, bytes: u32) -> String {
        let object = self.object(rng);
        let offset = match rng.u32(..8) {
            0 if bytes <= 8 => {
                let index = self.operand(rng);
                self.value(format!("and i32 {index}, 7"))
            }
            1 | 2 => rng.u32(..=16 - bytes).to_string(),
            _ => (rng.u32(..16 / bytes) * bytes).to_string(),
        };
        self.value(format!("getelementptr inbounds i8, ptr {object}, i32 {offset}"))
    }

    fn statement(&mut self, rng: &mut Rng) {
        let variable = format!("%v{}", rng.u32(..VARIABLES));
        let (bytes, length) = (rng.choice([1, 2, 4, 4, 4]).unwrap_or(4), rng.choice([3, 4, 8, 16, 16]).unwrap_or(16));
        let ty = format!("i{}", bytes * 8);
        let line = match rng.u32(..if self.uses_memory { 22 } else { 5 }) {
            0..4 => format!("store i32 {}, ptr {variable}", self.expression(rng)),
            4 => format!("call void @print(i32 {})", self.expression(rng)),
            5..9 => {
                let address = self.address(rng, bytes);
                let loaded = self.value(format!("load {ty}, ptr {address}, align 1"));
                let wide = if bytes == 4 { loaded } else { self.value(format!("zext {ty} {loaded} to i32")) };
                if rng.bool() {
                    format!("store i32 {wide}, ptr {variable}")
                } else {
                    format!("call void @print(i32 {wide})")
                }
            }
            9..13 => {
                let wide = self.expression(rng);
                let value = if bytes == 4 || !wide.starts_with('%') {
                    wide
                } else {
                    self.value(format!("trunc i32 {wide} to {ty}"))
                };
                format!("store {ty} {value}, ptr {}, align 1", self.address(rng, bytes))
            }
            13 => format!(
                "call void @llvm.memset(ptr {}, i8 {}, i32 {length}, i1 false)",
                self.address(rng, length),
                rng.u32(..2)
            ),
            14..17 => {
                let (to, from) = (self.address(rng, length), self.address(rng, length));
                format!("call void @llvm.memmove(ptr {to}, ptr {from}, i32 {length}, i1 false)")
            }
            17 => format!("store ptr {}, ptr {}", self.object(rng), pick(rng, &["%r", "%r", "@kept"])),
            18 => "call void @poke()".into(),
            19 | 20 => {
                let object = self.object(rng);
                let sum = self.value(format!("call i32 @sum(ptr {object})"));
                format!("call void @print(i32 {sum})")
            }
            _ => {
                let (object, value) = (self.object(rng), self.operand(rng));
                self.line("call void @llvm.lifetime.start(ptr %temporary)".into());
                self.line(format!("call void @fill(ptr %temporary, i32 {value})"));
                self.line(format!("call void @llvm.memcpy(ptr {object}, ptr %temporary, i32 16, i1 false)"));
                "call void @llvm.lifetime.end(ptr %temporary)".into()
            }
        };
        self.line(line);
    }
}
