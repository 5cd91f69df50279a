//! Makes memory grow in large steps. Allocators ask for one page at a time, and each growth may make the browser collect
//! its garbage. In Rust, changing that would take `unsafe`.

use wasm_encoder::{BlockType, ConstExpr, GlobalType, ValType};

use crate::module::{Function, Module, Piece};

/// Memory grows by this share of its size more than was asked for, and then by these pages more.
const SPARE_SHARE: i32 = 32;
const SPARE_PAGES: i32 = 32;

/// The code sees a size of its own, which the real one runs ahead of.
pub fn grow_in_large_steps(module: &mut Module) {
    let seen_size = module.globals.len() as u32;
    let ty = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    module.globals.push((ty, ConstExpr::i32_const(module.memories[0].minimum as i32)));
    let ty = module.add_type(&[ValType::I32], &[ValType::I32]);
    let body = vec![Piece::no_locals(), grow(seen_size)];
    let grow = module.add_function(Function { ty, body, ..Function::default() });
    for piece in module.functions.iter_mut().flat_map(|function| &mut function.body) {
        match piece {
            Piece::MemoryGrow => *piece = Piece::Call(grow),
            Piece::MemorySize => *piece = Piece::code(|code| _ = code.global_get(seen_size)),
            Piece::Code(_) | Piece::Call(_) => {}
        }
    }
}

/// Like `memory.grow`, it gives the old size or -1.
fn grow(seen_size: u32) -> Piece {
    const FAILED: i32 = -1;
    let wanted = 0;
    Piece::code(|code| {
        code.local_get(wanted).global_get(seen_size).i32_add().local_set(wanted);
        code.block(BlockType::Empty);
        // There is room already.
        code.local_get(wanted).memory_size(0).i32_le_u().br_if(0);
        // There is room for the spare pages too.
        code.local_get(wanted).memory_size(0).i32_sub();
        code.local_get(wanted).i32_const(SPARE_SHARE).i32_div_u().i32_add();
        code.i32_const(SPARE_PAGES).i32_add();
        code.memory_grow(0).i32_const(FAILED).i32_ne().br_if(0);
        // There is room for no more than was asked for.
        code.local_get(wanted).memory_size(0).i32_sub();
        code.memory_grow(0).i32_const(FAILED).i32_ne().br_if(0);
        code.i32_const(FAILED).return_();
        code.end();
        code.global_get(seen_size);
        code.local_get(wanted).global_set(seen_size);
        code.end();
    })
}
