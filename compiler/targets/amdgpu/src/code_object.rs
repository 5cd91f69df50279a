//! The versions of the code object, and the *hidden* arguments that the runtime puts after a kernel's own in each.

use passlens_ir::{GlobalId, Module};

use crate::kernel::{number_attribute, text_attribute};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    V4 = 4,
    V5,
    V6,
}

#[derive(Clone, Copy)]
pub struct Hidden {
    pub offset: u64,
    pub size: u64,
    pub name: &'static str,
    wanted: Wanted,
}

/// The runtime has work to do for some of them, so they are asked for only if they may be needed.
#[derive(Clone, Copy)]
enum Wanted {
    Always,
    ForPrintf,
    /// Unless the kernel has this attribute.
    Unless(&'static str),
}

use Wanted::*;

const fn hidden(offset: u64, size: u64, name: &'static str, wanted: Wanted) -> Hidden {
    Hidden { offset, size, name, wanted }
}

/// Of two at one offset, the first that is wanted gets it.
const IN_V4: &[Hidden] = &[
    hidden(0, 8, "global_offset_x", Always),
    hidden(8, 8, "global_offset_y", Always),
    hidden(16, 8, "global_offset_z", Always),
    hidden(24, 8, "printf_buffer", ForPrintf),
    hidden(24, 8, "hostcall_buffer", Unless("amdgpu-no-hostcall-ptr")),
    hidden(24, 8, "none", Always),
    hidden(32, 8, "default_queue", Unless("amdgpu-no-default-queue")),
    hidden(32, 8, "none", Always),
    hidden(40, 8, "completion_action", Unless("amdgpu-no-completion-action")),
    hidden(40, 8, "none", Always),
    hidden(48, 8, "multigrid_sync_arg", Unless("amdgpu-no-multigrid-sync-arg")),
    hidden(48, 8, "none", Always),
];

const SINCE_V5: &[Hidden] = &[
    hidden(0, 4, "block_count_x", Always),
    hidden(4, 4, "block_count_y", Always),
    hidden(8, 4, "block_count_z", Always),
    hidden(12, 2, "group_size_x", Always),
    hidden(14, 2, "group_size_y", Always),
    hidden(16, 2, "group_size_z", Always),
    hidden(18, 2, "remainder_x", Always),
    hidden(20, 2, "remainder_y", Always),
    hidden(22, 2, "remainder_z", Always),
    hidden(40, 8, "global_offset_x", Always),
    hidden(48, 8, "global_offset_y", Always),
    hidden(56, 8, "global_offset_z", Always),
    hidden(64, 2, "grid_dims", Always),
    hidden(72, 8, "printf_buffer", ForPrintf),
    hidden(80, 8, "hostcall_buffer", Unless("amdgpu-no-hostcall-ptr")),
    hidden(88, 8, "multigrid_sync_arg", Unless("amdgpu-no-multigrid-sync-arg")),
    hidden(96, 8, "heap_v1", Unless("amdgpu-no-heap-ptr")),
    hidden(104, 8, "default_queue", Unless("amdgpu-no-default-queue")),
    hidden(112, 8, "completion_action", Unless("amdgpu-no-completion-action")),
    hidden(120, 4, "dynamic_lds_size", Always),
    hidden(200, 8, "queue_ptr", Unless("amdgpu-no-queue-ptr")),
];

/// The formats that the runtime needs to print what kernels have left in the printf buffer.
pub fn printf_formats(module: &Module) -> impl Iterator<Item = &[u8]> {
    let nodes = module.named_metadata.get(&module.ctx.symbol("llvm.printf.fmts")).into_iter().flatten();
    nodes.filter_map(|&node| module.ctx.node(node).item(0)?.as_text(&module.ctx))
}

impl Version {
    pub fn of(module: &Module) -> Self {
        match module.flag_number("amdhsa_code_object_version") {
            Some(400) => Self::V4,
            Some(500) => Self::V5,
            _ => Self::V6,
        }
    }

    pub fn hidden_bytes(self, module: &Module, kernel: GlobalId) -> u64 {
        let asked = number_attribute(module, kernel, "amdgpu-implicitarg-num-bytes", 0);
        asked.unwrap_or(if self == Self::V4 { 56 } else { 256 }).into()
    }

    pub fn hidden_arguments(self, module: &Module, kernel: GlobalId) -> Vec<Hidden> {
        let is_wanted = |argument: &Hidden| match argument.wanted {
            Always => true,
            ForPrintf => printf_formats(module).next().is_some(),
            Unless(promise) => text_attribute(module, kernel, promise).is_none(),
        };
        let all = if self == Self::V4 { IN_V4 } else { SINCE_V5 };
        let room = self.hidden_bytes(module, kernel);
        let mut chosen: Vec<Hidden> =
            all.iter().copied().filter(|argument| argument.offset + argument.size <= room).filter(is_wanted).collect();
        chosen.dedup_by_key(|argument| argument.offset);
        chosen
    }
}
