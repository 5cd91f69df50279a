//! The demanglers of C++ and Rust, which are downloaded only for an input that needs them.

use cpp_demangle::{DemangleOptions, Symbol};
use msvc_demangler::DemangleFlags;
use wasm_bindgen::prelude::*;

/// The name as its language spells it, and the same without its signature. `None` if it is not mangled.
#[wasm_bindgen]
pub fn demangle(name: &str) -> Option<Vec<String>> {
    if let Ok(rust) = rustc_demangle::try_demangle(name)
        && (name.starts_with("_R") || name.contains("17h"))
    {
        return Some(vec![format!("{rust:#}"); 2]);
    }
    if name.starts_with('?') {
        let short = DemangleFlags::NO_ACCESS_SPECIFIERS
            | DemangleFlags::NO_MEMBER_TYPE
            | DemangleFlags::NO_MS_KEYWORDS
            | DemangleFlags::NO_FUNCTION_RETURNS
            | DemangleFlags::NO_CLASS_TYPE
            | DemangleFlags::SPACE_AFTER_COMMA;
        let spell = |flags| msvc_demangler::demangle(name, flags).ok();
        return Some(vec![spell(short)?, spell(short | DemangleFlags::NAME_ONLY)?]);
    }
    let cpp = Symbol::new(name).ok().filter(|_| name.starts_with("_Z"))?;
    let bare = DemangleOptions::new().no_params().no_return_type();
    Some(vec![cpp.demangle().ok()?, cpp.demangle_with_options(&bare).ok()?])
}

#[test]
fn each_language_gets_its_own_spelling() {
    assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE").unwrap(), ["core::fmt::write"; 2]);
    assert_eq!(demangle("_ZN4demo4areaEi").unwrap(), ["demo::area(int)", "demo::area"]);
    assert_eq!(demangle("_ZSt3maxIiERKT_S2_S2_").unwrap()[1], "std::max<int>");
    assert_eq!(demangle("?area@demo@@YAHHH@Z").unwrap(), ["demo::area(int, int)", "demo::area"]);
    assert_eq!(demangle("f"), None);
}
