//! Merges functions with the same code. LLVM leaves those whose IR differs, in a type or in the location of a panic.

use std::collections::HashMap;

use crate::module::{Module, Piece};
use crate::parts::Part;

/// Callers and slots go to the first copy, and nothing reaches the others.
pub fn merge(module: &mut Module, parts: &[Part]) {
    // A function that a part claims is merged only within that part, so that its name stays true.
    let claims = module.functions.iter().map(|function| parts.iter().position(|part| part.claims(&function.name)));
    let claims: Vec<Option<usize>> = claims.collect();
    let mut live: Vec<usize> = (0..claims.len()).filter(|&id| module.functions[id].import.is_none()).collect();
    loop {
        let mut first_copies = HashMap::new();
        let mut replacements = HashMap::new();
        live.retain(|&id| {
            let function = &module.functions[id];
            let first = *first_copies.entry((claims[id], function.ty, &function.body)).or_insert(id);
            replacements.extend((first != id).then_some((id, first)));
            first == id
        });
        if replacements.is_empty() {
            return;
        }
        replace(module, &replacements);
    }
}

fn replace(module: &mut Module, replacements: &HashMap<usize, usize>) {
    // The same number may be an address in one copy and not in the other, or that of a longer string.
    for (&copy, &first) in replacements {
        let pointees = module.functions[copy].pointees.clone();
        module.functions[first].pointees.extend(pointees);
    }
    let pieces = module.functions.iter_mut().flat_map(|function| &mut function.body);
    let callees = pieces.filter_map(|piece| if let Piece::Call(callee) = piece { Some(callee) } else { None });
    for id in callees.chain(module.slots.values_mut()) {
        *id = replacements.get(id).copied().unwrap_or(*id);
    }
}
