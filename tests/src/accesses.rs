//! Random blocks of overlapping loads, stores and copies, in the shapes that the DAG combiner reorders and merges.

use fastrand::Rng;

const PRELUDE: &str = r#"
@format = private constant [6 x i8] c"%llx\0A\00"
@shared = global [96 x i8] zeroinitializer
@apart = global [96 x i8] zeroinitializer
declare i32 @printf(ptr, ...)
define void @fill(ptr %p) {
  %lanes = call <20 x i32> @llvm.stepvector.v20i32()
  %sum = add <20 x i32> %lanes, splat (i32 1)
  %mixed = mul <20 x i32> %sum, splat (i32 -1640531535)
  store <20 x i32> %mixed, ptr %p, align 1
  ret void
}
define void @print(ptr %p) {
  %words = load <10 x i64>, ptr %p, align 1
  %mixed = mul <10 x i64> %words, <i64 3, i64 5, i64 7, i64 11, i64 13, i64 17, i64 19, i64 23, i64 29, i64 31>
  %sum = call i64 @llvm.vector.reduce.add.v10i64(<10 x i64> %mixed)
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  ret void
}
"#;

const FUNCTIONS: usize = 20;
/// The first three may be the same memory.
const BASES: [&str; 6] = ["%p", "%q", "@shared", "%a", "%b", "%apart"];

pub fn program(seed: u64) -> String {
    let (mut rng, mut text, mut main) = (Rng::with_seed(seed), String::from(PRELUDE), String::new());
    for index in 0..FUNCTIONS {
        let span = 4 << rng.u32(..4);
        let values = [8, 16, 32, 64].map(|bits| (bits, format!("%x{bits}"))).into();
        text += &Block { rng: &mut rng, text: String::new(), names: 0, span, values }.function(index);
        let [p, q] = [rng.u32(..2), rng.u32(..6)].map(|at| format!("ptr getelementptr (i8, ptr @shared, i64 {at})"));
        main += &format!(
            "  call void @fill(ptr @shared)\n  call void @fill(ptr @apart)\n  \
             call void @f{index}({p}, {q}, ptr @apart, i8 -7, i16 4660, i32 -19088744, i64 81985529216486895)\n  \
             call void @print(ptr @shared)\n  call void @print(ptr @apart)\n"
        );
    }
    format!("{text}define i32 @main() {{\n{main}  ret i32 0\n}}\n")
}

struct Block<'a> {
    rng: &'a mut Rng,
    text: String,
    names: u32,
    /// Offsets are below this, so the smaller it is, the more accesses overlap.
    span: u32,
    /// Integers, with their widths.
    values: Vec<(u32, String)>,
}

impl Block<'_> {
    fn function(mut self, index: usize) -> String {
        self.text +=
            "  %a = alloca [80 x i8]\n  %b = alloca [80 x i8]\n  call void @fill(ptr %a)\n  call void @fill(ptr %b)\n";
        (0..self.rng.u32(2..30)).for_each(|_| self.statement());
        let mut sum = "0".to_string();
        for (bits, value) in std::mem::take(&mut self.values) {
            let wide = if bits == 64 { value } else { self.emit(format!("zext i{bits} {value} to i64")) };
            let scaled = self.emit(format!("mul i64 {sum}, 31"));
            sum = self.emit(format!("add i64 {scaled}, {wide}"));
        }
        format!(
            "define void @f{index}(ptr %p, ptr %q, ptr noalias %apart, i8 %x8, i16 %x16, i32 %x32, i64 %x64) {{\n{}  \
             call void @print(ptr %a)\n  call void @print(ptr %b)\n  call i32 (ptr, ...) @printf(ptr @format, i64 {sum})\n  \
             ret void\n}}\n",
            self.text
        )
    }

    fn statement(&mut self) {
        let (bits, (base, at), (other, from)) = (8 << self.rng.u32(..4), self.place(), self.place());
        let (size, bytes, is_reversed) = (self.rng.u32(..34), bits / 8, self.rng.bool());
        let position = |byte| at + if is_reversed { bytes - 1 - byte } else { byte };
        match self.rng.u32(..10) {
            0 | 1 => self.store_any(bits, base, at),
            2 | 3 => {
                let value = self.load(bits, base, at);
                self.values.push((bits, value));
            }
            4 => {
                let (to, byte) = (self.address(base, at), self.operand(8));
                self.text += &format!("  call void @llvm.memset.p0.i64(ptr {to}, i8 {byte}, i64 {size}, i1 false)\n");
            }
            5 => {
                let are_apart = base != other && (BASES[3..].contains(&base) || BASES[3..].contains(&other));
                let (name, to, source) =
                    (if are_apart { "memcpy" } else { "memmove" }, self.address(base, at), self.address(other, from));
                self.text +=
                    &format!("  call void @llvm.{name}.p0.p0.i64(ptr {to}, ptr {source}, i64 {size}, i1 false)\n");
            }
            6 if bits > 8 => {
                let whole = self.operand(bits);
                for byte in 0..bytes {
                    let shifted = self.emit(format!("lshr i{bits} {whole}, {}", 8 * byte));
                    let part = self.emit(format!("trunc i{bits} {shifted} to i8"));
                    self.store(8, &part, base, position(byte));
                    self.interfere();
                }
            }
            7 if bits > 8 => {
                let mut whole = "0".to_string();
                for byte in 0..bytes {
                    let part = self.load(8, base, position(byte));
                    let wide = self.emit(format!("zext i8 {part} to i{bits}"));
                    let shifted = self.emit(format!("shl i{bits} {wide}, {}", 8 * byte));
                    whole = self.emit(format!("or i{bits} {whole}, {shifted}"));
                    self.values.extend((self.rng.u32(..8) == 0).then_some((8, part)));
                    self.interfere();
                }
                self.values.push((bits, whole));
            }
            8 => (0..4).for_each(|index| {
                let value = self.load(bits, other, from + index * bytes);
                self.store(bits, &value, base, at + index * bytes);
            }),
            _ => {
                let (old, operand) = (self.load(bits, base, at), self.operand(bits));
                let op = ["add", "sub", "and", "xor"][self.rng.usize(..4)];
                self.interfere();
                let new = self.emit(format!("{op} i{bits} {old}, {operand}"));
                self.store(bits, &new, base, at);
            }
        }
    }

    /// Now and then, a store in the middle of a pattern.
    fn interfere(&mut self) {
        if self.rng.u32(..8) == 0 {
            let (base, at) = self.place();
            self.store_any(8, base, at);
        }
    }

    fn place(&mut self) -> (&'static str, u32) {
        (BASES[self.rng.usize(..BASES.len())], self.rng.u32(..self.span))
    }

    fn operand(&mut self, bits: u32) -> String {
        let latest = self.values.iter().rfind(|&&(width, _)| width == bits).filter(|_| self.rng.bool());
        latest.map_or_else(|| (self.rng.u8(..2) * self.rng.u8(..128)).to_string(), |(_, value)| value.clone())
    }

    fn emit(&mut self, instruction: String) -> String {
        self.names += 1;
        self.text += &format!("  %v{} = {instruction}\n", self.names);
        format!("%v{}", self.names)
    }

    fn address(&mut self, base: &str, at: u32) -> String {
        self.emit(format!("getelementptr i8, ptr {base}, i64 {at}"))
    }

    fn load(&mut self, bits: u32, base: &str, at: u32) -> String {
        let address = self.address(base, at);
        self.emit(format!("load i{bits}, ptr {address}, align 1"))
    }

    fn store(&mut self, bits: u32, value: &str, base: &str, at: u32) {
        let address = self.address(base, at);
        self.text += &format!("  store i{bits} {value}, ptr {address}, align 1\n");
    }

    fn store_any(&mut self, bits: u32, base: &str, at: u32) {
        let value = self.operand(bits);
        self.store(bits, &value, base, at);
    }
}
