//! The `.BTF` and `.BTF.ext` sections, made from debug metadata. libbpf reads a map's definition from its type, and the
//! verifier needs the types of global functions and callbacks.

mod table;
mod types;

use passlens_codegen::emit::{Writer, functions_to_compile};
use passlens_ir::{GlobalId, IndexMap, Linkage, MdNode, Module, Symbol};
use table::{Entry, Kind, Table, Word};
use types::Types;

const MAGIC_AND_VERSION: &str = "\t.short 0xeb9f\n\t.byte 1\n\t.byte 0\n";

fn debug_node(module: &Module, id: GlobalId) -> Option<MdNode> {
    module[id].metadata.get(Symbol::DBG)
}

pub fn describes(module: &Module, function: GlobalId) -> bool {
    debug_node(module, function).is_some()
}

/// A local label, so that the assembler writes its offset in the section and not a relocation against the function.
pub fn start_label(module: &Module, function: GlobalId) -> String {
    format!(".Lfunc_begin{}", module.place_of_definition(function))
}

pub fn write(out: &mut Writer) {
    let module = out.module;
    let mut types = Types::new(&module.ctx);
    let mut functions: IndexMap<String, Vec<(GlobalId, u32)>> = IndexMap::default();
    let mut sections: IndexMap<String, Vec<Word>> = IndexMap::default();
    for id in functions_to_compile(module) {
        if let Some(node) = debug_node(module, id) {
            let function = types.function(node, &module.name_of(id), linkage(module, id));
            functions.entry(out.section_name(id)).or_default().push((id, function));
        }
    }
    for (id, global) in module.globals().filter(|(_, global)| global.linkage != Linkage::Private) {
        let Some(node) = debug_node(module, id).filter(|_| global.body().is_none()) else { continue };
        let (entry, size) = match global.variable() {
            Some(_) => (
                types.variable(node, &module.name_of(id), linkage(module, id)),
                module.layout.alloc_size(global.value_type),
            ),
            None => (types.function(node, &module.name_of(id), linkage(module, id)), 0),
        };
        if !global.is_declaration() || global.section.is_some() {
            let place = [Word::Number(entry), Word::Symbol(out.name(id)), Word::Number(size as u32)];
            sections.entry(out.section_name(id)).or_default().extend(place);
        }
    }
    let mut table = types.finish();
    for (name, words) in sections {
        // The loader fills in the section's size.
        table.add(Entry { count: words.len() as u32 / 3, words, ..Entry::new(Kind::DataSection, &name, 0) });
    }
    let extension = function_info(module, &mut table, &functions);
    if !table.is_empty() {
        table.write(out);
    }
    if !functions.is_empty() {
        out.push(&extension);
    }
}

/// 0 is static, 1 global and 2 external.
fn linkage(module: &Module, id: GlobalId) -> u32 {
    if module[id].is_declaration() { 2 } else { u32::from(!module[id].linkage.is_local()) }
}

/// Where each function starts and what its type is, by section. There is no line information.
fn function_info(module: &Module, table: &mut Table, sections: &IndexMap<String, Vec<(GlobalId, u32)>>) -> String {
    let length = 4 + sections.values().map(|functions| 8 + 8 * functions.len()).sum::<usize>();
    let mut text = format!(
        "\n\t.section .BTF.ext,\"\",@progbits\n{MAGIC_AND_VERSION}\t.long 24, 0, {length}, {length}, 0\n\t.long 8\n"
    );
    for (name, functions) in sections {
        text += &format!("\t.long {}, {}\n", table.string(name), functions.len());
        text.extend(functions.iter().map(|&(id, entry)| format!("\t.long {}, {entry}\n", start_label(module, id))));
    }
    text
}
