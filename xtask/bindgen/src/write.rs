//! Writes the main file and the parts. All have the same types, tables, memory and globals, at the same indices, so code
//! means the same in each.

use std::collections::HashMap;

use anyhow::Result;
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    FunctionSection, GlobalSection, ImportSection, InstructionSink, MemorySection, TableSection, TypeSection,
};

use crate::module::{FUNCTION_TABLE, Function, Module, Piece};
use crate::split::Share;

/// The module that a part imports from.
const MAIN: &str = "main";
/// A shorter gap in the data is cheaper to fill than to skip.
const MIN_GAP_BYTES: usize = 48;

struct Writer<'a> {
    module: &'a Module,
    share: &'a Share,
    order: Vec<usize>,
    indices: HashMap<usize, u32>,
}

pub fn main(module: &Module, share: &Share) -> Result<Vec<u8>> {
    let writer = Writer::new(module, share);
    let mut imports = ImportSection::new();
    for function in writer.functions() {
        if let Some((from, name)) = &function.import {
            imports.import(from, name, EntityType::Function(function.ty));
        }
    }
    let mut tables = TableSection::new();
    module.tables.iter().for_each(|&table| _ = tables.table(table));
    let mut memories = MemorySection::new();
    module.memories.iter().for_each(|&memory| _ = memories.memory(memory));
    let mut globals = GlobalSection::new();
    module.globals.iter().for_each(|(ty, value)| _ = globals.global(*ty, value));

    let mut file = wasm_encoder::Module::new();
    file.section(&writer.types()).section(&imports).section(&writer.signatures());
    file.section(&tables).section(&memories).section(&globals).section(&writer.exports());
    file.section(&writer.elements()).section(&writer.code()).section(&writer.data(true));
    validated(file)
}

pub fn part(module: &Module, share: &Share) -> Result<Vec<u8>> {
    let writer = Writer::new(module, share);
    let mut imports = ImportSection::new();
    for (name, _, ty) in common_state(module) {
        imports.import(MAIN, &name, ty);
    }
    let mut file = wasm_encoder::Module::new();
    file.section(&writer.types()).section(&imports).section(&writer.signatures());
    file.section(&writer.elements()).section(&writer.code()).section(&writer.data(false));
    validated(file)
}

fn validated(file: wasm_encoder::Module) -> Result<Vec<u8>> {
    let bytes = file.finish();
    wasmparser::validate(&bytes)?;
    Ok(bytes)
}

/// The name, the index and the type of all that the main file shares with its parts.
fn common_state(module: &Module) -> Vec<(String, (ExportKind, u32), EntityType)> {
    let entry = |kind: ExportKind, index: u32, ty| (format!("{kind:?}{index}"), (kind, index), ty);
    let tables = module.tables.iter().zip(0..).map(|(&ty, index)| entry(ExportKind::Table, index, ty.into()));
    let memories = module.memories.iter().zip(0..).map(|(&ty, index)| entry(ExportKind::Memory, index, ty.into()));
    let globals = module.globals.iter().zip(0..).map(|(&(ty, _), index)| entry(ExportKind::Global, index, ty.into()));
    tables.chain(memories).chain(globals).collect()
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, share: &'a Share) -> Self {
        let mut order: Vec<usize> = share.functions.iter().copied().collect();
        // Imports must come first. Functions from one place in the source are alike, and compress best side by side.
        order.sort_by_key(|&id| (module.functions[id].import.is_none(), &module.functions[id].name));
        let indices = order.iter().copied().zip(0..).collect();
        Self { module, share, order, indices }
    }

    fn functions(&self) -> impl Iterator<Item = &'a Function> {
        self.order.iter().map(|&id| &self.module.functions[id])
    }

    fn defined(&self) -> impl Iterator<Item = &'a Function> {
        self.functions().filter(|function| function.import.is_none())
    }

    fn types(&self) -> TypeSection {
        let mut section = TypeSection::new();
        self.module.types.iter().for_each(|ty| section.ty().func_type(ty));
        section
    }

    fn signatures(&self) -> FunctionSection {
        let mut section = FunctionSection::new();
        self.defined().for_each(|function| _ = section.function(function.ty));
        section
    }

    fn exports(&self) -> ExportSection {
        let mut section = ExportSection::new();
        for &(ref name, kind, index) in &self.module.exports {
            let index = if kind == ExportKind::Func { self.indices[&(index as usize)] } else { index };
            section.export(name, kind, index);
        }
        for (name, (kind, index), _) in common_state(self.module) {
            section.export(&name, kind, index);
        }
        section
    }

    fn elements(&self) -> ElementSection {
        let mut section = ElementSection::new();
        let slots: Vec<(u32, u32)> = self.share.slots.iter().map(|(&slot, id)| (slot, self.indices[id])).collect();
        for run in slots.chunk_by(|one, next| one.0 + 1 == next.0) {
            let functions = run.iter().map(|&(_, function)| function).collect();
            section.active(None, &ConstExpr::i32_const(run[0].0 as i32), Elements::Functions(functions));
        }
        section
    }

    fn code(&self) -> CodeSection {
        let mut section = CodeSection::new();
        for function in self.defined() {
            let mut body = Vec::new();
            function.body.iter().for_each(|piece| self.write_piece(piece, &mut body));
            section.raw(&body);
        }
        section
    }

    fn write_piece(&self, piece: &Piece, body: &mut Vec<u8>) {
        let mut code = InstructionSink::new(body);
        match piece {
            Piece::Code(bytes) => body.extend_from_slice(bytes),
            Piece::Call(callee) => match self.share.foreign.get(callee) {
                Some(&slot) => {
                    code.i32_const(slot as i32).call_indirect(FUNCTION_TABLE, self.module.functions[*callee].ty);
                }
                None => _ = code.call(self.indices[callee]),
            },
            Piece::MemoryGrow => _ = code.memory_grow(0),
            Piece::MemorySize => _ = code.memory_size(0),
        }
    }

    /// The main file comes first, so it may fill gaps with zeros. A part fills them with what belongs there.
    fn data(&self, is_main: bool) -> DataSection {
        let mut section = DataSection::new();
        for (address, bytes) in &self.module.segments {
            let is_held = self.held_bytes(*address, bytes, is_main);
            let held: Vec<usize> = (0..bytes.len()).filter(|&offset| is_held[offset]).collect();
            for run in held.chunk_by(|one, next| next - one <= MIN_GAP_BYTES) {
                let byte = |offset: usize| if is_main && !is_held[offset] { 0 } else { bytes[offset] };
                let contents: Vec<u8> = (run[0]..=run[run.len() - 1]).map(byte).collect();
                section.active(0, &ConstExpr::i32_const((*address as usize + run[0]) as i32), contents);
            }
        }
        section
    }

    /// For each byte of a segment, whether this file must set it. Those of no symbol are the main file's.
    fn held_bytes(&self, address: u32, bytes: &[u8], is_main: bool) -> Vec<bool> {
        let mut is_held = vec![is_main; bytes.len()];
        let mut mark = |datum: usize, value: bool| {
            let addresses = &self.module.data[datum].addresses;
            if let Some(offset) = addresses.start.checked_sub(address).filter(|&it| (it as usize) < bytes.len()) {
                is_held[offset as usize..][..addresses.len()].fill(value);
            }
        };
        (0..self.module.data.len()).for_each(|datum| mark(datum, false));
        self.share.data.iter().for_each(|&datum| mark(datum, true));
        // Memory starts as zeros.
        is_held.iter().zip(bytes).map(|(&is_held, &byte)| is_held && byte != 0).collect()
    }
}
