//! Demangles function names, and puts the user's own functions first.

use std::rc::Rc;

use passlens_ir::Order;
use passlens_protocol::FunctionInfo;

const LIBRARY_PREFIXES: &[&str] =
    &["std::", "core::", "alloc::", "__gnu_cxx::", "__cxx_", "__clang_", "_GLOBAL__", "__rust", "operator new"];
/// For a name that the demangler does not know.
const MANGLED_LIBRARY_PREFIXES: &[&str] = &["_ZSt", "_ZNSt", "_ZNKSt"];

/// Gives a mangled name as its language spells it, and the same without its signature.
pub type Demangler = Rc<dyn Fn(&str) -> Option<(String, String)>>;

pub fn list<'a>(names: impl Iterator<Item = &'a str>) -> Vec<FunctionInfo> {
    names.map(|name| FunctionInfo { name: name.to_owned(), ..FunctionInfo::default() }).collect()
}

pub fn describe(functions: &mut [FunctionInfo], demangler: Option<&Demangler>) {
    for function in functions.iter_mut() {
        let (demangled, path) = demangler.and_then(|demangle| demangle(&function.name)).unzip();
        function.library = is_library(path.as_ref().unwrap_or(&function.name));
        function.demangled = demangled;
    }
    // `main` is mostly a caller of what the user wants to see.
    functions.order_by_key(|function| (function.library, function.name == "main"));
}

fn is_library(path: &str) -> bool {
    // In `<Type as Trait>::method` the type tells whose it is; one with no path is a primitive or a parameter.
    let owner = path.strip_prefix('<').map(|rest| rest.split([' ', '>']).next().unwrap_or(rest));
    owner.is_some_and(|owner| !owner.contains("::"))
        || MANGLED_LIBRARY_PREFIXES.iter().any(|prefix| path.starts_with(prefix))
        || LIBRARY_PREFIXES.iter().any(|prefix| owner.unwrap_or(path).starts_with(prefix))
}

#[test]
fn own_functions_come_first() {
    let mut functions = list(["_std::max", "main", "_<i8 as Add>::add", "_demo::area", "f"].into_iter());
    let demangler: Demangler = Rc::new(|name| name.strip_prefix('_').map(|path| (format!("{path}()"), path.into())));
    describe(&mut functions, Some(&demangler));
    let shown: Vec<_> = functions.iter().map(|it| (it.demangled.as_deref().unwrap_or(&it.name), it.library)).collect();
    let own = [("demo::area()", false), ("f", false), ("main", false)];
    assert_eq!(shown, [&own[..], &[("std::max()", true), ("<i8 as Add>::add()", true)]].concat());
}
