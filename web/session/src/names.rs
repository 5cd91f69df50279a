//! Demangles function names, and puts the user's own functions first.

use passlens_ir::Order;
use passlens_protocol::FunctionInfo;

const LIBRARY_PREFIXES: &[&str] =
    &["std::", "core::", "alloc::", "__gnu_cxx::", "__cxx_", "__clang_", "_GLOBAL__", "__rust", "operator new"];

pub fn describe<'a>(names: impl Iterator<Item = &'a str>) -> Vec<FunctionInfo> {
    let mut functions: Vec<FunctionInfo> = names.map(describe_one).collect();
    // `main` is mostly a caller of what the user wants to see.
    functions.order_by_key(|function| (function.library, function.name == "main"));
    functions
}

fn describe_one(name: &str) -> FunctionInfo {
    let rust = rustc_demangle::try_demangle(name).ok().filter(|_| name.starts_with("_R") || name.contains("17h"));
    let cpp = || cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    let (demangled, path) = match (rust, cpp()) {
        (Some(rust), _) => (Some(format!("{rust:#}")), None),
        (None, Some(cpp)) => {
            let bare = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
            (cpp.demangle().ok(), cpp.demangle_with_options(&bare).ok())
        }
        (None, None) => (None, None),
    };
    let path = path.as_deref().or(demangled.as_deref()).unwrap_or(name);
    FunctionInfo { library: is_library(path), name: name.to_owned(), demangled, cpu: None, lines: None }
}

fn is_library(path: &str) -> bool {
    // In `<Type as Trait>::method` the type tells whose it is; one with no path is a primitive or a parameter.
    let owner = path.strip_prefix('<').map(|rest| rest.split([' ', '>']).next().unwrap_or(rest));
    owner.is_some_and(|owner| !owner.contains("::"))
        || LIBRARY_PREFIXES.iter().any(|prefix| owner.unwrap_or(path).starts_with(prefix))
}

#[test]
fn own_functions_come_first_and_are_demangled() {
    let names = ["_ZN4core3fmt5write17h0123456789abcdefE", "main", "_ZSt3maxIiERKT_S2_S2_", "_ZN4demo4areaEi", "f"];
    let functions = describe(names.into_iter());
    let shown: Vec<_> = functions.iter().map(|it| (it.demangled.as_deref().unwrap_or(&it.name), it.library)).collect();
    assert_eq!(shown[..4], [("demo::area(int)", false), ("f", false), ("main", false), ("core::fmt::write", true)]);
    assert!(shown[4].1 && shown[4].0.contains("std::max<int>"));
}
