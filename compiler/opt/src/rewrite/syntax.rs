//! Reads an identity, `pattern => result if guard, guard`, into a tree.

use passlens_ir::{Flags, FloatPredicate, IntPredicate, Intrinsic, Op};
use smallvec::SmallVec;

pub type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Any value. `p`, `q` and `r` are booleans.
    Variable(u8),
    /// A number, or a vector of numbers.
    Constant(u8),
    Int(i64),
    Float(f64),
    Word(Word),
    Op(Op),
    Intrinsic(Intrinsic),
    Compare(Predicate),
    /// `&&` or `||`: a select that hides poison in its second operand, or the plain operation.
    Logic(Op),
    /// A member of the pair that an overflow intrinsic returns.
    Field(u32),
    Function(Function),
    /// A predicate's letter, as the argument of a guard.
    Letter(u8),
    /// A place in [`Parser::names`].
    Name(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Predicate {
    Int(IntPredicate),
    Float(FloatPredicate),
    /// `P` and `Q` are any integer predicate, `E` is `==` or `!=`, and `F` is any float predicate.
    Letter(u8, Change),
}

pub const PREDICATE_LETTERS: &[u8] = b"PQEF";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    None,
    Inverse,
    Signed,
    Unsigned,
}

passlens_ir::keywords! {
    pub enum Word {
        Width = "N", Min = "MIN", Max = "MAX", True = "true", False = "false", Poison = "poison", Undef = "undef",
        Nan = "nan",
        Shrinks = "shrinks", Grows = "grows", Alone = "alone", Ieee = "ieee",
    }
}

passlens_ir::keywords! {
    pub enum Function {
        // Numbers that describe any value.
        Bits = "bits", SignBits = "signbits", Zeros = "zeros", Ones = "ones",
        // Numbers computed from a constant.
        Log2 = "log2", Inverse = "inverse",
        // Guards.
        Not = "!", Ok = "ok", Pow2 = "pow2", Pow2OrZero = "pow2z", LowMask = "lowmask", Within = "within",
        Disjoint = "disjoint", Defined = "defined", Safe = "safe", Single = "single", Const = "const", Int = "int",
        Scalar = "scalar", Desirable = "desirable", Signed = "signed", Unsigned = "unsigned", Equality = "equality",
        NoNan = "nonan", NoInf = "noinf", NoZero = "nozero", NoNegativeZero = "nonegzero", Normal = "normal",
        Positive = "positive", NotBelowZero = "notbelowzero",
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub args: SmallVec<[NodeId; 3]>,
    /// What a pattern requires, or a result gets. `NSW` also stands for the flag argument of `abs`, `ctlz` and `cttz`.
    pub flags: Flags,
    /// Written `nsw?`: the result gets it if every matched instruction that could have it does.
    pub inherited: Flags,
    /// Can be computed while compiling.
    pub is_constant: bool,
    /// The node of the pattern that has matched this very value.
    pub same_as: Option<NodeId>,
}

/// The pattern's nodes come first, and its root is the last of them.
#[derive(Debug, Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

pub struct Parser<'a> {
    rest: &'a str,
    pub tree: Tree,
    /// If set, names are only collected here, for a reader with a vocabulary of its own. They need no arguments.
    pub names: Option<Vec<&'a str>>,
}

pub type Parsed<T = NodeId> = Result<T, String>;

#[rustfmt::skip]
static OPERATORS: [(&str, Kind); 25] = {
    use IntPredicate::*;
    const fn compare(predicate: IntPredicate) -> Kind { Kind::Compare(Predicate::Int(predicate)) }
    [
        ("&&", Kind::Logic(Op::And)), ("||", Kind::Logic(Op::Or)), ("&", Kind::Op(Op::And)), ("|", Kind::Op(Op::Or)),
        ("^", Kind::Op(Op::Xor)), ("+", Kind::Op(Op::Add)), ("-", Kind::Op(Op::Sub)), ("*", Kind::Op(Op::Mul)),
        ("<<", Kind::Op(Op::Shl)), ("u>>", Kind::Op(Op::LShr)), ("s>>", Kind::Op(Op::AShr)),
        ("u/", Kind::Op(Op::UDiv)), ("s/", Kind::Op(Op::SDiv)), ("u%", Kind::Op(Op::URem)), ("s%", Kind::Op(Op::SRem)),
        ("==", compare(Eq)), ("!=", compare(Ne)), ("u<=", compare(Ule)), ("u>=", compare(Uge)), ("u<", compare(Ult)),
        ("u>", compare(Ugt)), ("s<=", compare(Sle)), ("s>=", compare(Sge)), ("s<", compare(Slt)), ("s>", compare(Sgt)),
    ]
};

/// Both numbers are exact, so their quotient is rounded once. The library's reader has tables that every visitor would
/// have to download.
fn short_decimal(word: &str) -> Option<f64> {
    let Some((whole, fraction)) = word.split_once('.') else { return (word == "inf").then_some(f64::INFINITY) };
    let digits: u32 = [whole, fraction].concat().parse().ok()?;
    Some(f64::from(digits) / f64::from(10u32.checked_pow(fraction.len() as u32)?))
}

fn flag_named(word: &str) -> Option<Flags> {
    Some(match word {
        "nuw" => Flags::NUW,
        "nsw" | "nz" => Flags::NSW,
        "exact" => Flags::EXACT,
        "disjoint" => Flags::DISJOINT,
        "nneg" => Flags::NNEG,
        "samesign" => Flags::SAMESIGN,
        "nnan" => Flags::NNAN,
        "ninf" => Flags::NINF,
        "nsz" => Flags::NSZ,
        "arcp" => Flags::ARCP,
        "contract" => Flags::CONTRACT,
        "afn" => Flags::AFN,
        "reassoc" => Flags::REASSOC,
        _ => return None,
    })
}

/// An opcode or an intrinsic. `trunc` is the cast, so the intrinsic is `ftrunc`.
pub fn operation_named(name: &str) -> Option<Kind> {
    let intrinsic = match name {
        "ftrunc" => Intrinsic::Trunc,
        "flog2" => Intrinsic::Log2,
        "uaddo" => Intrinsic::UAddOverflow,
        "saddo" => Intrinsic::SAddOverflow,
        "usubo" => Intrinsic::USubOverflow,
        "ssubo" => Intrinsic::SSubOverflow,
        "umulo" => Intrinsic::UMulOverflow,
        "smulo" => Intrinsic::SMulOverflow,
        "value" => return Some(Kind::Field(0)),
        "overflow" => return Some(Kind::Field(1)),
        _ => return Op::from_name(name).map(Kind::Op).or_else(|| Intrinsic::from_name(name).map(Kind::Intrinsic)),
    };
    Some(Kind::Intrinsic(intrinsic))
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_ascii_start(), tree: Tree { nodes: Vec::with_capacity(16) }, names: None }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.map_or(self.rest, str::trim_ascii_start);
        rest.is_some()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}` before `{}`", self.rest)) }
    }

    pub fn finish(self) -> Parsed<Tree> {
        if self.rest.is_empty() { Ok(self.tree) } else { Err(format!("cannot read `{}`", self.rest)) }
    }

    fn peek_word(&self) -> &'a str {
        let end = self.rest.bytes().position(|byte| !byte.is_ascii_alphanumeric() && byte != b'.' && byte != b'_');
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    /// A choice, or less. Comparisons bind more loosely than other operators, which all need parentheses.
    pub fn expression(&mut self) -> Parsed {
        let condition = self.level(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let flags = self.flags();
        let if_true = self.level(0)?;
        self.expect(":")?;
        let if_false = self.level(0)?;
        Ok(self.node(Kind::Op(Op::Select), flags, &[condition, if_true, if_false]))
    }

    fn level(&mut self, level: u8) -> Parsed {
        let mut lhs = self.operand()?;
        let mut loosest = u8::MAX;
        while let Some((token, kind)) = self.peek_operator() {
            let binding = match kind {
                Kind::Logic(_) => 0,
                Kind::Compare(_) => 1,
                _ => 2,
            };
            if binding < level || binding >= loosest {
                break;
            }
            loosest = binding;
            self.eat(token);
            let flags = self.flags();
            let rhs = self.level(binding + 1)?;
            lhs = self.node(kind, flags, &[lhs, rhs]);
        }
        Ok(lhs)
    }

    fn peek_operator(&self) -> Option<(&'a str, Kind)> {
        let letter = |length: usize, change| {
            (&self.rest[..length], Kind::Compare(Predicate::Letter(self.rest.as_bytes()[length - 1], change)))
        };
        Some(match *self.rest.as_bytes() {
            [] | [b')' | b',' | b':' | b'?', ..] | [b'=', b'>', ..] => return None,
            [b'P' | b'Q' | b'E' | b'F', ..] => letter(1, Change::None),
            [b'!', b'P' | b'Q' | b'E' | b'F', ..] => letter(2, Change::Inverse),
            [b's', b'P' | b'Q', ..] => letter(2, Change::Signed),
            [b'u', b'P' | b'Q', ..] => letter(2, Change::Unsigned),
            _ => match FloatPredicate::from_name(self.peek_word()) {
                Some(predicate) => (predicate.name(), Kind::Compare(Predicate::Float(predicate))),
                None => *OPERATORS.iter().find(|(token, _)| {
                    token.as_bytes()[0] == self.rest.as_bytes()[0] && self.rest.starts_with(token)
                })?,
            },
        })
    }

    /// Those that are written plainly, and those with a question mark.
    fn flags(&mut self) -> (Flags, Flags) {
        let mut flags = (Flags::empty(), Flags::empty());
        while let Some(flag) = flag_named(self.peek_word()).filter(|_| !self.rest.starts_with("disjoint(")) {
            self.eat(self.peek_word());
            *(if self.eat("?") { &mut flags.1 } else { &mut flags.0 }) |= flag;
        }
        flags
    }

    fn operand(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("~") {
            let args = [self.operand()?, self.leaf(Kind::Int(-1))];
            return Ok(self.node(Kind::Op(Op::Xor), Default::default(), &args));
        }
        if self.eat("!") {
            let guard = self.operand()?;
            return Ok(self.node(Kind::Function(Function::Not), Default::default(), &[guard]));
        }
        let negative = self.eat("-");
        let word = self.peek_word();
        if word.starts_with(|first: char| first.is_ascii_digit()) || word == "inf" {
            self.eat(word);
            let sign = if negative { -1 } else { 1 };
            let float = || short_decimal(word).map(|number| Kind::Float(number * sign as f64));
            let kind = word.parse().ok().map(|number: i64| Kind::Int(number * sign)).or_else(float);
            return Ok(self.leaf(kind.ok_or_else(|| format!("`{word}` is no number"))?));
        }
        if negative {
            let flags = self.flags();
            let args = [self.leaf(Kind::Int(0)), self.operand()?];
            return Ok(self.node(Kind::Op(Op::Sub), flags, &args));
        }
        self.eat(word);
        match (Word::from_name(word), word.as_bytes()) {
            (Some(word), _) => Ok(self.leaf(Kind::Word(word))),
            (_, &[letter]) if PREDICATE_LETTERS.contains(&letter) => Ok(self.leaf(Kind::Letter(letter))),
            (_, &[letter]) if letter.is_ascii_uppercase() => Ok(self.leaf(Kind::Constant(letter))),
            (_, &[letter]) => Ok(self.leaf(Kind::Variable(letter))),
            _ => self.call(word),
        }
    }

    fn call(&mut self, name: &'a str) -> Parsed {
        let kind = match &mut self.names {
            Some(names) => {
                names.push(name);
                Some(Kind::Name(names.len() as u8 - 1))
            }
            None => Function::from_name(name).map(Kind::Function).or_else(|| operation_named(name)),
        };
        let kind = kind.ok_or_else(|| format!("`{name}` before `{}` means nothing", self.rest))?;
        let flags = self.flags();
        if self.names.is_some() && !self.rest.starts_with('(') {
            return Ok(self.leaf(kind));
        }
        self.expect("(")?;
        let mut args = SmallVec::<[NodeId; 3]>::new();
        while args.is_empty() || self.eat(",") {
            args.push(self.expression()?);
        }
        self.expect(")")?;
        Ok(self.node(kind, flags, &args))
    }

    fn leaf(&mut self, kind: Kind) -> NodeId {
        self.node(kind, Default::default(), &[])
    }

    fn node(&mut self, kind: Kind, (flags, inherited): (Flags, Flags), args: &[NodeId]) -> NodeId {
        let nodes = &mut self.tree.nodes;
        let is_constant = match kind {
            Kind::Variable(_) | Kind::Letter(_) => false,
            Kind::Word(word) => word < Word::Shrinks,
            Kind::Function(function) if function <= Function::Ones => true,
            Kind::Function(function) if function > Function::Not => false,
            // A cast's second argument only lends its type.
            Kind::Op(op) if op.is_cast() => nodes[args[0]].is_constant,
            _ => args.iter().all(|&arg| nodes[arg].is_constant),
        };
        nodes.push(Node { kind, args: SmallVec::from_slice(args), flags, inherited, is_constant, same_as: None });
        nodes.len() - 1
    }
}

impl Tree {
    #[inline]
    pub fn are_equal(&self, a: NodeId, b: NodeId) -> bool {
        let (a, b) = (&self.nodes[a], &self.nodes[b]);
        std::mem::discriminant(&a.kind) == std::mem::discriminant(&b.kind) && self.are_alike(a, b)
    }

    fn are_alike(&self, a: &Node, b: &Node) -> bool {
        let same_kind = match (a.kind, b.kind) {
            (Kind::Float(a), Kind::Float(b)) => a.to_bits() == b.to_bits(),
            (a, b) => a == b,
        };
        same_kind
            && a.flags == b.flags
            && a.inherited == b.inherited
            && a.args.len() == b.args.len()
            && a.args.iter().zip(&b.args).all(|(&a, &b)| self.are_equal(a, b))
    }
}

/// Spells out the choices in an identity. All `{a,b}` choose alike, and so do all `[a,b]`.
pub fn variants(identity: &str) -> Vec<String> {
    let by_braces = choose(identity, '{', '}');
    if !identity.contains('[') {
        return by_braces;
    }
    by_braces.iter().flat_map(|text| choose(text, '[', ']')).collect()
}

fn choose(text: &str, open: char, close: char) -> Vec<String> {
    let mut parts = text.split(open);
    let opening = parts.next().unwrap_or_default();
    let groups = parts.map(|part| part.split_once(close).unwrap_or((part, "")));
    let groups: SmallVec<[_; 8]> = groups.map(|(group, after)| (split_list(group), after)).collect();
    let spell = |variant: usize| {
        let mut result = String::with_capacity(text.len());
        result.push_str(opening);
        for (choices, after) in &groups {
            result.push_str(choices[variant % choices.len()]);
            result.push_str(after);
        }
        result
    };
    (0..groups.iter().map(|(choices, _)| choices.len()).max().unwrap_or(1)).map(spell).collect()
}

/// Splits at the commas that are not inside brackets of any kind.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => items.push(&text[std::mem::replace(&mut start, index + 1)..index]),
            _ => {}
        }
    }
    items.push(&text[start..]);
    items
}
