//! What a function's meaning depends on, beyond its own text.

use passlens_protocol::words;

use super::{ATTRIBUTES_COMMENT, head};

/// Whether the size of a pointer, the order of bytes or an alignment can change what it does.
///
/// Memory alone does not, while every access is to one type of number at its natural alignment: any two of them then
/// cover the same bytes, or none in common.
pub fn needs_layout(code: &str) -> bool {
    const ALWAYS: &[&str] =
        &["getelementptr", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspace", "atomicrmw", "cmpxchg", "va_arg", "byval"];
    let mut accessed = None;
    code.lines().filter(|line| !line.starts_with(ATTRIBUTES_COMMENT) && !words::is_debug_record(line)).any(|line| {
        let words: Vec<&str> = words::split(line).collect();
        let has = |word| words.contains(&word);
        let is_lifetime = line.contains("@llvm.lifetime.");
        let passes_memory = line.contains("call ") && (has("ptr") || has("*")) && !is_lifetime;
        if passes_memory || has("bitcast") && has("<") || words.iter().any(|word| ALWAYS.contains(word)) {
            return true;
        }
        let mut rest = words.iter().skip_while(|word| !["load", "store", "alloca"].contains(word)).skip(1);
        let Some(&ty) = rest.find(|word| !["volatile", "atomic"].contains(word)) else { return false };
        let align = rest.skip_while(|&&word| word != "align").nth(1).and_then(|bytes| bytes.parse::<u32>().ok());
        let is_natural = size_of_number(ty).zip(align).is_some_and(|(size, align)| align >= size);
        !is_natural || *accessed.get_or_insert(ty) != ty
    })
}

fn size_of_number(ty: &str) -> Option<u32> {
    match ty {
        "i8" => Some(1),
        "i16" | "half" => Some(2),
        "i32" | "float" => Some(4),
        "i64" | "double" => Some(8),
        _ => None,
    }
}

/// Whether it may read or write memory that its caller has laid out.
pub fn shares_memory(code: &str) -> bool {
    let takes_pointer = words::split(head(code)).any(|word| word == "ptr" || word == "*");
    takes_pointer && words::split(code).any(|word| word == "load" || word == "store")
}

/// Attributes in quotes decide how floats behave.
pub fn has_floats(code: &str) -> bool {
    words::split(code).any(|word| ["half", "bfloat", "float", "double", "fp128", "x86_fp80"].contains(&word))
}

/// How it uses globals other than intrinsics.
pub fn global_uses(code: &str) -> GlobalUses {
    let body = &code[head(code).len()..];
    let mut uses = GlobalUses::default();
    for range in words::ranges(body) {
        let word = &body[range.clone()];
        if word.starts_with('@') && !word.starts_with("@llvm.") {
            let is_call = body[range.end..].starts_with('(');
            uses.calls |= is_call;
            uses.data |= !is_call;
        }
    }
    uses
}

#[derive(Default)]
pub struct GlobalUses {
    pub calls: bool,
    pub data: bool,
}
