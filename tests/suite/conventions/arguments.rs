//! The kinds of arguments, and the IR that passes and checks one.

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A type, its attribute, and the integer type of its size.
    Plain(&'static str, &'static str, &'static str),
    /// So many of a type, and the integer type of its size.
    Array(u32, &'static str, &'static str),
    /// A pointer that is never followed, with its attribute.
    Pinned(&'static str),
    /// This many words.
    ByValue(u32),
    Error,
}

pub const I32: Kind = Kind::Plain("i32", "", "i32");
pub const FLOAT: Kind = Kind::Plain("float", "", "i32");
pub const DOUBLE: Kind = Kind::Plain("double", "", "i64");
pub const I64: Kind = Kind::Plain("i64", "", "i64");
pub const VECTOR: Kind = Kind::Plain("<4 x float>", "", "i128");
pub const PLAIN: [Kind; 9] = [
    I32,
    I32,
    I32,
    I64,
    FLOAT,
    DOUBLE,
    Kind::Plain("i8", "signext", "i8"),
    Kind::Plain("i16", "zeroext", "i16"),
    VECTOR,
];
/// What C never passes, or AArch64 has rules of its own for.
pub const UNUSUAL: [Kind; 21] = [
    Kind::Plain("i8", "", "i8"),
    Kind::Plain("i24", "", "i24"),
    Kind::Plain("i128", "", "i128"),
    Kind::Plain("half", "", "i16"),
    Kind::Plain("bfloat", "", "i16"),
    Kind::Plain("fp128", "", "i128"),
    Kind::Plain("<2 x i8>", "", "i16"),
    Kind::Plain("<3 x i8>", "", "i24"),
    Kind::Plain("<8 x i1>", "", "i8"),
    Kind::Plain("<1 x i32>", "", "i32"),
    Kind::Plain("<2 x half>", "", "i32"),
    Kind::Plain("<3 x i16>", "", "i48"),
    Kind::Plain("<4 x i16>", "", "i64"),
    Kind::Array(2, "i64", "i64"),
    Kind::Array(2, "i128", "i128"),
    Kind::Array(3, "i32", "i32"),
    Kind::Array(3, "half", "i16"),
    Kind::Array(3, "float", "i32"),
    Kind::Array(4, "double", "i64"),
    Kind::Array(2, "<2 x float>", "i64"),
    Kind::Array(2, "<4 x i32>", "i128"),
];
pub const RESULTS: [&[Kind]; 7] = [&[], &[I32], &[DOUBLE], &[I32, DOUBLE], &[I32; 4], &[FLOAT; 4], &[I64; 6]];

#[derive(Clone, Copy, PartialEq)]
pub struct Argument {
    pub kind: Kind,
    pub value: u32,
}

impl Argument {
    pub fn declaration(self) -> String {
        match self.kind {
            Kind::Plain(ty, attribute, _) => format!("{ty} {attribute}"),
            Kind::Array(count, ty, _) => format!("[{count} x {ty}]"),
            Kind::Pinned(attribute) => format!("ptr {attribute}"),
            Kind::ByValue(words) => format!("ptr byval([{words} x i32]) align 4"),
            Kind::Error => "ptr swifterror".into(),
        }
    }

    /// Never a NaN, which a return on the x87 stack could change.
    pub fn bits(self, integer: &str) -> u128 {
        let width: u32 = integer[1..].parse().unwrap_or(0);
        (u128::from(self.value) * 0x0001_0000_0003_0000_0005_0000_0007) & (u128::MAX >> (130 - width))
    }

    /// Those of an array.
    pub fn members(self) -> Vec<Self> {
        let Kind::Array(count, ty, integer) = self.kind else { return Vec::new() };
        (0..count).map(|index| Self { kind: Kind::Plain(ty, "", integer), value: self.value + index }).collect()
    }

    pub fn constant(self) -> String {
        match self.kind {
            Kind::Array(..) => {
                let members = Vec::from_iter(self.members().iter().map(|it| it.declaration() + &it.constant()));
                format!("[{}]", members.join(", "))
            }
            Kind::Plain(ty, _, integer) => format!("bitcast ({integer} {} to {ty})", self.bits(integer)),
            Kind::Pinned(_) => format!("inttoptr (i32 {} to ptr)", self.value),
            Kind::ByValue(_) => format!("getelementptr (i32, ptr @counting, i32 {})", self.value % 8),
            Kind::Error => "%error".into(),
        }
    }

    /// Counts a fault unless `name` holds this argument.
    pub fn check(self, name: &str, chain: u32) -> String {
        let differs = |name: &str, test: String| {
            format!(
                "  {name}.bad = icmp ne {test}\n  {name}.old = load volatile i32, ptr @wrong\n  \
                 {name}.new = select i1 {name}.bad, i32 {chain}, i32 {name}.old\n  \
                 store volatile i32 {name}.new, ptr @wrong\n"
            )
        };
        match self.kind {
            Kind::Plain(ty, _, integer) => {
                let test = differs(name, format!("{integer} {name}.bits, {}", self.bits(integer)));
                format!("  {name}.bits = bitcast {ty} {name} to {integer}\n{test}")
            }
            Kind::Array(..) => String::from_iter(self.members().iter().enumerate().map(|(index, member)| {
                let test = member.check(&format!("{name}.{index}"), chain);
                format!("  {name}.{index} = extractvalue {} {name}, {index}\n{test}", self.declaration())
            })),
            Kind::Pinned(_) => differs(name, format!("ptr {name}, {}", self.constant())),
            Kind::ByValue(words) => String::from_iter((0..words).map(|word| {
                let test = differs(&format!("{name}.{word}"), format!("i32 {name}.{word}, {}", self.value % 8 + word));
                format!(
                    "  {name}.at{word} = getelementptr i32, ptr {name}, i32 {word}\n  \
                     {name}.{word} = load i32, ptr {name}.at{word}\n{test}"
                )
            })),
            Kind::Error => {
                let held = format!("{name}.held");
                format!("  {held} = load ptr, ptr {name}\n{}", pointer(self.value).check(&held, chain))
            }
        }
    }
}

pub fn pointer(value: u32) -> Argument {
    Argument { kind: Kind::Pinned(""), value }
}
