//! What the linker's relocations say: where each piece of data lies, and who holds its address or a function's.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use wasmparser::{
    BinaryReader, DataKind, DefinedDataSymbol, KnownCustom, Linking, Parser, Payload, RelocationEntry, RelocationType,
    SymbolInfo,
};

use crate::module::{constant, function_names};

#[derive(Default)]
pub struct Links {
    pub data: Vec<Datum>,
    /// By the function's mangled name, since wasm-bindgen changes its index.
    pub of_functions: HashMap<String, Vec<Pointer>>,
    /// Those in data that no symbol covers.
    pub loose: Vec<Pointer>,
}

#[derive(Clone)]
pub struct Datum {
    pub addresses: Range<u32>,
    pub file_offset: usize,
    pub is_constant: bool,
    pub pointers: Vec<Pointer>,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub to: Pointee,
    pub encoding: RelocationType,
    pub file_offset: usize,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pointee {
    /// A place in the table of functions.
    Slot(u32),
    Datum(usize),
}

struct Segment {
    address: u32,
    file_offset: usize,
}

/// The sections that matter here.
#[derive(Default)]
struct Linked<'a> {
    code_start: usize,
    data_start: usize,
    bodies: Vec<Range<usize>>,
    segments: Vec<Segment>,
    segment_names: Vec<&'a str>,
    symbols: Vec<SymbolInfo<'a>>,
    code_relocations: Vec<RelocationEntry>,
    data_relocations: Vec<RelocationEntry>,
}

impl Links {
    /// Gives nothing if the linker was not asked to keep its relocations.
    pub fn read(file: &[u8]) -> Result<Option<Links>> {
        let linked = Linked::read(file)?;
        if linked.symbols.is_empty() {
            return Ok(None);
        }
        let mut links = Links::default();
        let mut datum_of_symbol = HashMap::new();
        for (index, symbol) in linked.symbols.iter().enumerate() {
            if let SymbolInfo::Data { symbol: Some(place), .. } = symbol
                && let Some(datum) = linked.datum(place)
            {
                datum_of_symbol.insert(index as u32, links.data.len());
                links.data.push(datum);
            }
        }

        let names = function_names(file)?;
        let defined_names = &names[names.len() - linked.bodies.len()..];
        for relocation in &linked.code_relocations {
            let Some(pointer) = pointer(file, linked.code_start, relocation, &datum_of_symbol)? else { continue };
            let function = linked.bodies.partition_point(|body| body.end <= pointer.file_offset);
            links.of_functions.entry(defined_names[function].clone()).or_default().push(pointer);
        }

        let mut in_data = Vec::new();
        for relocation in &linked.data_relocations {
            in_data.extend(pointer(file, linked.data_start, relocation, &datum_of_symbol)?);
        }
        links.give_to_data(in_data);
        Ok(Some(links))
    }

    fn give_to_data(&mut self, mut pointers: Vec<Pointer>) {
        pointers.sort_by_key(|pointer| pointer.file_offset);
        let first_from = |offset| pointers.partition_point(|pointer| pointer.file_offset < offset);
        let mut is_given = vec![false; pointers.len()];
        for datum in &mut self.data {
            let own = first_from(datum.file_offset)..first_from(datum.file_offset + datum.addresses.len());
            datum.pointers = pointers[own.clone()].to_vec();
            is_given[own].fill(true);
        }
        let loose = pointers.iter().zip(is_given).filter(|(_, is_given)| !is_given);
        self.loose = loose.map(|(&pointer, _)| pointer).collect();
    }
}

/// Gives nothing for an index that the code itself shows, or for the address of zeroed memory.
fn pointer(
    file: &[u8],
    section_start: usize,
    relocation: &RelocationEntry,
    datum_of_symbol: &HashMap<u32, usize>,
) -> Result<Option<Pointer>> {
    use RelocationType::*;
    let file_offset = section_start + relocation.offset as usize;
    let mut reader = BinaryReader::new(&file[file_offset..], file_offset);
    let to = match relocation.ty {
        FunctionIndexLeb | TypeIndexLeb | GlobalIndexLeb | TableNumberLeb => None,
        TableIndexSleb => Some(Pointee::Slot(reader.read_var_i32()? as u32)),
        TableIndexI32 => Some(Pointee::Slot(reader.read_u32()?)),
        MemoryAddrLeb | MemoryAddrSleb | MemoryAddrI32 => {
            datum_of_symbol.get(&relocation.index).copied().map(Pointee::Datum)
        }
        other => bail!("the relocation {other:?} is not supported"),
    };
    Ok(to.map(|to| Pointer { to, encoding: relocation.ty, file_offset, addend: relocation.addend }))
}

impl<'a> Linked<'a> {
    fn read(file: &'a [u8]) -> Result<Self> {
        let mut linked = Linked::default();
        for payload in Parser::new(0).parse_all(file) {
            match payload? {
                Payload::CodeSectionStart { range, .. } => linked.code_start = range.start,
                Payload::CodeSectionEntry(body) => linked.bodies.push(body.range()),
                Payload::DataSection(section) => {
                    linked.data_start = section.range().start;
                    for data in section {
                        let data = data?;
                        let DataKind::Active { offset_expr, .. } = data.kind else { bail!("passive data") };
                        let file_offset = data.range.end - data.data.len();
                        linked.segments.push(Segment { address: constant(&offset_expr)?, file_offset });
                    }
                }
                Payload::CustomSection(section) => {
                    linked.read_custom(section.name(), section.as_known()).context(section.name().to_owned())?;
                }
                _ => {}
            }
        }
        Ok(linked)
    }

    fn read_custom(&mut self, name: &str, section: KnownCustom<'a>) -> Result<()> {
        match (name, section) {
            ("reloc.CODE", KnownCustom::Reloc(reader)) => {
                self.code_relocations = reader.entries().into_iter().collect::<Result<_, _>>()?;
            }
            ("reloc.DATA", KnownCustom::Reloc(reader)) => {
                self.data_relocations = reader.entries().into_iter().collect::<Result<_, _>>()?;
            }
            (_, KnownCustom::Linking(reader)) => {
                for subsection in reader.subsections() {
                    match subsection? {
                        Linking::SymbolTable(symbols) => {
                            self.symbols = symbols.into_iter().collect::<Result<_, _>>()?
                        }
                        Linking::SegmentInfo(segments) => {
                            let names = segments.into_iter().map(|segment| segment.map(|segment| segment.name));
                            self.segment_names = names.collect::<Result<_, _>>()?;
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Zeroed memory has no segment in the file.
    fn datum(&self, place: &DefinedDataSymbol) -> Option<Datum> {
        let segment = self.segments.get(place.index as usize)?;
        let address = segment.address + place.offset;
        Some(Datum {
            addresses: address..address + place.size,
            file_offset: segment.file_offset + place.offset as usize,
            is_constant: self.segment_names[place.index as usize] == ".rodata",
            pointers: Vec::new(),
        })
    }
}
