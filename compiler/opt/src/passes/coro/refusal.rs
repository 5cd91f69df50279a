//! What to tell the user about a function that still has coroutine intrinsics.

use passlens_ir::{Diagnostic, GlobalId, Module};

use super::calls::{self, Coro};
use super::split;

#[inline(never)]
pub fn explain(module: &Module, function: GlobalId) -> Diagnostic {
    obstacle(module, function).unwrap_or_else(|| {
        let body = module.body(function);
        let name = module.name_of(function);
        let first = calls::all(module, body).first().copied();
        let message = match first {
            Some((_, kind)) if !super::is_unsplit(module.function(function)) => {
                format!("`@{name}` calls `{}{}`, which no pass has lowered", calls::PREFIX, kind.name())
            }
            _ => format!("`@{name}` is a coroutine that has not been split"),
        };
        let origin = first.map_or(module[function].origin, |(inst, _)| body[inst].origin);
        Diagnostic::error(message).at_origin(&module.ctx, origin).with_help(
            "the code generator needs `coro-early,coro-split,coro-cleanup` to run first; every level has them, so \
             `passlens opt -O0` will do",
        )
    })
}

/// Why the passes cannot lower the function, if they cannot.
#[inline(never)]
pub fn obstacle(module: &Module, function: GlobalId) -> Option<Diagnostic> {
    let body = module.body(function);
    let is_lowered_elsewhere = |&(inst, kind): &(_, Coro)| match kind {
        Coro::Id => calls::has_parts(body, inst),
        Coro::Alloc | Coro::Begin => !body[inst].operand(0).is_const(),
        _ => kind == Coro::Free || (Coro::Resume..=Coro::PartAddress).contains(&kind),
    };
    if calls::all(module, body).iter().all(is_lowered_elsewhere) {
        return None;
    }
    // Trying adds declarations.
    let obstacle = split::obstacle(&module.clone(), function)?;
    let message = format!("`@{}` cannot be compiled as a coroutine: {}", module.name_of(function), obstacle.reason);
    Some(Diagnostic::error(message).at_origin(&module.ctx, obstacle.origin).with_help(obstacle.help))
}
