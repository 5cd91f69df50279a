//! A wasm module as the later steps need it: code stays as bytes, apart from the instructions that they rewrite.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{ConstExpr, ExportKind, FuncType, GlobalType, InstructionSink, MemoryType, TableType, ValType};
use wasmparser::{
    BinaryReader, DataKind, ElementItems, ElementKind, FunctionBody, KnownCustom, Operator, Parser, Payload, TypeRef,
};

use crate::links::{Datum, Links, Pointee, Pointer};
use crate::locals;
use crate::name::Name;

/// The linker puts the table of functions before wasm-bindgen's table of JavaScript's values.
pub const FUNCTION_TABLE: u32 = 0;

#[derive(Default)]
pub struct Module {
    pub types: Vec<FuncType>,
    pub functions: Vec<Function>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<(GlobalType, ConstExpr)>,
    pub exports: Vec<(String, ExportKind, u32)>,
    /// The function at each place of the table.
    pub slots: BTreeMap<u32, usize>,
    /// The first contents of memory, by address.
    pub segments: Vec<(u32, Vec<u8>)>,
    pub data: Vec<Datum>,
    /// What is pointed at from an unknown place.
    pub pinned: Vec<Pointee>,
}

#[derive(Default)]
pub struct Function {
    pub name: Name,
    pub ty: u32,
    /// The module and the name.
    pub import: Option<(String, String)>,
    /// With the declaration of the locals.
    pub body: Vec<Piece>,
    pub pointees: Vec<Pointee>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Piece {
    Code(Vec<u8>),
    Call(usize),
    MemoryGrow,
    MemorySize,
}

impl Piece {
    pub fn code(write: impl FnOnce(&mut InstructionSink)) -> Piece {
        let mut bytes = Vec::new();
        write(&mut InstructionSink::new(&mut bytes));
        Piece::Code(bytes)
    }

    pub fn no_locals() -> Piece {
        Piece::Code(vec![0])
    }
}

impl Function {
    pub fn callees(&self) -> impl Iterator<Item = usize> {
        self.body.iter().filter_map(|piece| if let Piece::Call(callee) = piece { Some(*callee) } else { None })
    }

    pub fn code(&self) -> impl Iterator<Item = &[u8]> {
        self.body.iter().filter_map(|piece| if let Piece::Code(bytes) = piece { Some(&bytes[..]) } else { None })
    }
}

impl Module {
    /// `links` are those of the file that wasm-bindgen made this one from.
    pub fn read(file: &[u8], links: &Links) -> Result<Module> {
        let mut module = Module { data: links.data.clone(), ..Module::default() };
        let mut bodies = Vec::new();
        for payload in Parser::new(0).parse_all(file) {
            match payload? {
                Payload::CodeSectionEntry(body) => bodies.push(body),
                other => module.read_section(other)?,
            }
        }
        let defined = module.functions.iter_mut().filter(|function| function.import.is_none());
        for (function, body) in defined.zip(bodies) {
            let parameters = module.types[function.ty as usize].params();
            function.body = pieces(&locals::renumber(file, &body, parameters)?)?;
        }
        module.attach(&function_names(file)?, links);
        Ok(module)
    }

    pub fn add_type(&mut self, parameters: &[ValType], results: &[ValType]) -> u32 {
        self.types.push(FuncType::new(parameters.to_vec(), results.to_vec()));
        self.types.len() as u32 - 1
    }

    pub fn add_function(&mut self, function: Function) -> usize {
        self.functions.push(function);
        self.functions.len() - 1
    }

    pub fn exported_functions(&self) -> impl Iterator<Item = usize> {
        self.exports.iter().filter(|export| export.1 == ExportKind::Func).map(|export| export.2 as usize)
    }

    fn read_section(&mut self, payload: Payload) -> Result<()> {
        match payload {
            Payload::TypeSection(section) => {
                for ty in section.into_iter_err_on_gc_types() {
                    self.types.push(ty?.try_into()?);
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let import = import?;
                    let TypeRef::Func(ty) = import.ty else { bail!("the import {} is no function", import.name) };
                    let import = Some((import.module.to_owned(), import.name.to_owned()));
                    self.functions.push(Function { ty, import, ..Function::default() });
                }
            }
            Payload::FunctionSection(section) => {
                for ty in section {
                    self.functions.push(Function { ty: ty?, ..Function::default() });
                }
            }
            Payload::TableSection(section) => {
                for table in section {
                    self.tables.push(table?.ty.try_into()?);
                }
            }
            Payload::MemorySection(section) => {
                for memory in section {
                    self.memories.push(memory?.into());
                }
            }
            Payload::GlobalSection(section) => {
                for global in section {
                    let global = global?;
                    self.globals.push((global.ty.try_into()?, global.init_expr.try_into()?));
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    self.exports.push((export.name.to_owned(), export.kind.into(), export.index));
                }
            }
            Payload::ElementSection(section) => {
                for element in section {
                    self.read_element(element?)?;
                }
            }
            Payload::DataSection(section) => {
                for data in section {
                    let data = data?;
                    let DataKind::Active { offset_expr, .. } = data.kind else { bail!("passive data") };
                    self.segments.push((constant(&offset_expr)?, data.data.to_vec()));
                }
            }
            Payload::StartSection { .. } | Payload::TagSection(_) => bail!("a start function or a tag"),
            _ => {}
        }
        Ok(())
    }

    fn read_element(&mut self, element: wasmparser::Element) -> Result<()> {
        let ElementKind::Active { table_index, offset_expr } = element.kind else { bail!("passive elements") };
        let ElementItems::Functions(functions) = element.items else { bail!("elements that are expressions") };
        ensure!(table_index.unwrap_or(0) == FUNCTION_TABLE, "a second table of functions");
        for (slot, function) in (constant(&offset_expr)?..).zip(functions) {
            self.slots.insert(slot, function? as usize);
        }
        Ok(())
    }

    fn attach(&mut self, names: &[String], links: &Links) {
        let pointees = |pointers: &[Pointer]| pointers.iter().map(|pointer| pointer.to).collect::<Vec<_>>();
        for (function, name) in self.functions.iter_mut().zip(names) {
            function.name = Name::of(name);
            function.pointees = links.of_functions.get(name).map_or(Vec::new(), |pointers| pointees(pointers));
        }
        // wasm-bindgen may have renamed a function, or have handed what it points at to JavaScript.
        let names: HashSet<&String> = names.iter().collect();
        let vanished = links.of_functions.iter().filter(|(name, _)| !names.contains(name));
        self.pinned = vanished.flat_map(|(_, pointers)| pointees(pointers)).chain(pointees(&links.loose)).collect();
    }
}

fn pieces(body: &[u8]) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut code_start = 0;
    let mut operators = FunctionBody::new(BinaryReader::new(body, 0)).get_operators_reader()?;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        let piece = match operator {
            Operator::Call { function_index } => Piece::Call(function_index as usize),
            Operator::MemoryGrow { .. } => Piece::MemoryGrow,
            Operator::MemorySize { .. } => Piece::MemorySize,
            Operator::ReturnCall { .. } | Operator::RefFunc { .. } => bail!("{operator:?} is not supported"),
            _ => continue,
        };
        pieces.extend([Piece::Code(body[code_start..offset].to_vec()), piece]);
        code_start = operators.original_position();
    }
    pieces.push(Piece::Code(body[code_start..].to_vec()));
    Ok(pieces)
}

/// By index, with the imports. A function with no name has an empty one.
pub fn function_names(file: &[u8]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for payload in Parser::new(0).parse_all(file) {
        match payload? {
            Payload::ImportSection(section) => {
                let imports = section.into_imports().flatten();
                names.extend(imports.filter(|import| matches!(import.ty, TypeRef::Func(_))).map(|_| String::new()));
            }
            Payload::CodeSectionEntry(_) => names.push(String::new()),
            Payload::CustomSection(section) => {
                let KnownCustom::Name(subsections) = section.as_known() else { continue };
                for subsection in subsections {
                    let wasmparser::Name::Function(namings) = subsection? else { continue };
                    for naming in namings {
                        let naming = naming?;
                        names[naming.index as usize] = naming.name.to_owned();
                    }
                }
            }
            _ => {}
        }
    }
    Ok(names)
}

pub fn constant(expression: &wasmparser::ConstExpr) -> Result<u32> {
    match expression.get_operators_reader().read().context("an offset")? {
        Operator::I32Const { value } => Ok(value as u32),
        other => bail!("the offset {other:?} is not a constant"),
    }
}
