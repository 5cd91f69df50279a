//! BTF's numbered entries and its strings, and how they are encoded.

use passlens_codegen::emit::Writer;
use passlens_ir::IndexMap;

/// With the kernel's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int = 1,
    Pointer,
    Array,
    Struct,
    Union,
    Enum,
    Forward,
    Typedef,
    Volatile,
    Const,
    Restrict,
    Function,
    Prototype,
    Variable,
    DataSection,
    Float,
    Enum64 = 19,
}

pub enum Word {
    Number(u32),
    /// Stands for its offset among the strings.
    Name(String),
    Symbol(String),
}

pub struct Entry {
    pub kind: Kind,
    pub name: String,
    /// A size or another entry's number, by kind.
    pub size_or_type: u32,
    /// Of members, parameters or variables. A function keeps its linkage here.
    pub count: u32,
    /// Says "has bit fields" of a struct, "signed" of an enum, and "union" of a forward declaration.
    pub flag: bool,
    pub words: Vec<Word>,
}

impl Entry {
    pub fn new(kind: Kind, name: &str, size_or_type: u32) -> Self {
        Self { kind, name: name.into(), size_or_type, count: 0, flag: false, words: Vec::new() }
    }
}

/// Entries count from 1, since 0 is `void`.
#[derive(Default)]
pub struct Table {
    entries: Vec<Entry>,
    offsets: IndexMap<String, usize>,
    /// Not counting the empty string at the start.
    string_bytes: usize,
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn add(&mut self, entry: Entry) -> u32 {
        self.entries.push(entry);
        self.entries.len() as u32
    }

    pub fn set(&mut self, number: u32, entry: Entry) {
        self.entries[number as usize - 1] = entry;
    }

    pub fn string(&mut self, text: &str) -> usize {
        if text.is_empty() {
            return 0;
        }
        *self.offsets.entry(text.into()).or_insert_with(|| {
            self.string_bytes += text.len() + 1;
            self.string_bytes - text.len()
        })
    }

    pub fn write(mut self, out: &mut Writer) {
        let mut lines = String::new();
        let mut length = 0;
        for (number, Entry { kind, name, size_or_type, count, flag, words }) in
            (1..).zip(std::mem::take(&mut self.entries))
        {
            let info = u32::from(flag) << 31 | (kind as u32) << 24 | count;
            lines += &format!(
                "\t# [{number}] {kind:?} {}\n\t.long {}, {info:#x}, {size_or_type}",
                name.escape_debug(),
                self.string(&name)
            );
            length += 12 + 4 * words.len();
            for word in words {
                lines += &match word {
                    Word::Number(number) => format!(", {number}"),
                    Word::Name(name) => format!(", {}", self.string(&name)),
                    Word::Symbol(symbol) => format!(", {symbol}"),
                };
            }
            lines += "\n";
        }
        write!(out, "\n\t.section .BTF,\"\",@progbits\n{}", super::MAGIC_AND_VERSION);
        write!(out, "\t.long 24, 0, {length}, {length}, {}\n{lines}\t.byte 0\n", self.string_bytes + 1);
        for text in self.offsets.keys() {
            out.bytes(&[text.as_bytes(), &[0]].concat());
        }
    }
}
