//! Mach-O's sections, each of which lies in a segment and has a type.

use passlens_ir::{Global, GlobalId, Linkage};

use crate::emit::{Section, Writer, Written};
use crate::settings::Names;

const STRINGS: &str = "__TEXT,__cstring,cstring_literals";
pub(super) const THREAD_VARIABLES: &str = "__DATA,__thread_vars,thread_local_variables";

const LONGEST_NAME: usize = 16;
const TYPES: Names = Names(
    "regular zerofill cstring_literals 4byte_literals 8byte_literals 16byte_literals literal_pointers coalesced
     non_lazy_symbol_pointers lazy_symbol_pointers symbol_stubs mod_init_funcs mod_term_funcs interposing
     thread_local_regular thread_local_zerofill thread_local_variables thread_local_variable_pointers
     thread_local_init_function_pointers",
);
const ATTRIBUTES: Names =
    Names("none pure_instructions no_toc strip_static_syms no_dead_strip live_support self_modifying_code debug");

/// Zeros that get here belong to a weak definition, which the linker can only merge in a section with contents.
pub(super) fn usual(section: Section) -> &'static str {
    match section {
        Section::Text => "__TEXT,__text,regular,pure_instructions",
        Section::Data | Section::Zeroed => "__DATA,__data",
        Section::ReadOnly => "__TEXT,__const",
        Section::Relocated => "__DATA,__const",
        Section::ThreadData | Section::ThreadZeroed => "__DATA,__thread_data,thread_local_regular",
        Section::Exceptions => "__TEXT,__gcc_except_tab",
    }
}

/// Where the linker keeps one copy of equal constants of this size.
pub(super) fn for_literals(size: u64, align: u64) -> Option<&'static str> {
    match size {
        _ if align > size => None,
        4 => Some("__TEXT,__literal4,4byte_literals"),
        8 => Some("__TEXT,__literal8,8byte_literals"),
        16 => Some("__TEXT,__literal16,16byte_literals"),
        _ => None,
    }
}

/// The section of `global`, if it is one that the linker cuts up by its contents and not at its symbols.
pub(super) fn by_contents(out: &Writer, global: &Global) -> Option<&'static str> {
    let layout = &out.module.layout;
    let is_plain = || Section::natural(out, global) == Section::ReadOnly && out.named_section(global).is_none();
    if !out.is_mergeable(global) || global.is_retained || !is_plain() {
        return None;
    }
    if out.is_mergeable_string(global) {
        return Some(STRINGS);
    }
    let ty = Some(global.value_type).filter(|&ty| global.linkage == Linkage::Private && layout.has_fixed_size(ty))?;
    for_literals(layout.alloc_size(ty), global.align.unwrap_or_else(|| layout.preferred_align(ty)).bytes())
}

pub(super) fn enter(out: &mut Writer, section: &str) {
    writeln!(out, "\t.section {section}");
}

pub(super) fn enter_own(out: &mut Writer, id: GlobalId) {
    let global = &out.module[id];
    match out.named_section(global) {
        Some(name) => enter(out, &fields(&name).join(",")),
        None => enter(out, by_contents(out, global).unwrap_or_else(|| usual(Section::natural(out, global)))),
    }
}

fn fields(name: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(name).split(',').map(|field| field.trim().into()).collect()
}

/// Refuses a section that is not `segment,section`, with maybe a type, attributes and the size of a stub.
pub(super) fn check_name(out: &Writer, id: GlobalId) -> Written {
    let Some(name) = out.named_section(&out.module[id]) else { return Ok(()) };
    let is_word = |name: &str| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte);
        (1..=LONGEST_NAME).contains(&name.len()) && name.bytes().all(is_plain)
    };
    let fault = match &fields(&name)[..] {
        [] | [_] => "needs a segment and a section, as in `__DATA,__mine`",
        [segment, section, ..] if !is_word(segment) || !is_word(section) => {
            "needs 1 to 16 letters, digits or underscores in each of its two names"
        }
        all if out.module[id].thread_local.is_some()
            && all.get(2).is_none_or(|kind| kind != "thread_local_regular") =>
        {
            "needs the type `thread_local_regular` for this variable"
        }
        [_, _, kind, ..] if !TYPES.has(kind) => "has an unknown type",
        [_, _, _, attributes, ..] if !attributes.split('+').all(|attribute| ATTRIBUTES.has(attribute.trim())) => {
            "has an unknown attribute"
        }
        [_, _, kind, _, size] if kind == "symbol_stubs" && size.parse::<u32>().is_ok() => return Ok(()),
        [_, _, kind, rest @ ..] if kind == "symbol_stubs" || rest.len() > 1 => "needs a size just if it holds stubs",
        _ => return Ok(()),
    };
    Err(format!("on Mach-O, the section `{}` {fault}", String::from_utf8_lossy(&name).escape_debug()))
}
