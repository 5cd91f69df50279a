//! What the runtime reads to launch a kernel: its descriptor, and the metadata that lists its arguments.

use passlens_codegen::emit::{Section, Writer};
use passlens_ir::{GlobalId, Name};

use crate::features::Chip;
use crate::kernel::{Arguments, Input, Inputs, largest_group, required_group_size};
use crate::resources::Resources;
use crate::{Amdgpu, TRIPLE, space};

/// The offset, size and name of each implicit argument that the runtime is asked to fill in.
const IMPLICIT: &[(u64, u64, &str)] = &[
    (0, 4, "block_count_x"),
    (4, 4, "block_count_y"),
    (8, 4, "block_count_z"),
    (12, 2, "group_size_x"),
    (14, 2, "group_size_y"),
    (16, 2, "group_size_z"),
    (18, 2, "remainder_x"),
    (20, 2, "remainder_y"),
    (22, 2, "remainder_z"),
    (40, 8, "global_offset_x"),
    (48, 8, "global_offset_y"),
    (56, 8, "global_offset_z"),
    (64, 2, "grid_dims"),
    (80, 8, "hostcall_buffer"),
    (88, 8, "multigrid_sync_arg"),
    (96, 8, "heap_v1"),
    (120, 4, "dynamic_lds_size"),
];

struct Kernel {
    id: GlobalId,
    chip: Chip,
    resources: Resources,
    lds: u64,
    inputs: Inputs,
    arguments: Arguments,
    has_implicit_arguments: bool,
}

pub fn write_all(target: &Amdgpu, out: &mut Writer, kernels: impl Iterator<Item = GlobalId>) {
    let (module, program) = (out.module, target.program(out.module));
    let kernel = |id| Kernel {
        id,
        chip: target.chip,
        resources: target.total_resources(module, id, &out.options),
        lds: program.lds_size(id),
        inputs: program.kernel_inputs(module, id),
        arguments: Arguments::of(module, id),
        has_implicit_arguments: program.summary(id).inputs.has(Input::Arguments),
    };
    let kernels: Vec<Kernel> = kernels.map(kernel).collect();
    kernels.iter().for_each(|kernel| kernel.descriptor(out));
    writeln!(out, "\n\t.amdgpu_metadata\n---\namdhsa.kernels:{}", if kernels.is_empty() { " []" } else { "" });
    kernels.iter().for_each(|kernel| kernel.metadata(out));
    writeln!(
        out,
        "amdhsa.target: {TRIPLE}--{}\namdhsa.version: [1, 2]\n...\n\t.end_amdgpu_metadata",
        target.chip.name()
    );
}

/// A YAML string. Even quoted, the assembler would read `"1"` or `"y"` as a number or a boolean, unless told.
fn quoted(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let escaped = text.chars().map(|c| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' | '$' | '-' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("!str \"{}\"", escaped.collect::<String>())
}

impl Kernel {
    fn argument_bytes(&self) -> u64 {
        match self.has_implicit_arguments {
            true => self.arguments.implicit_offset() + Arguments::IMPLICIT_BYTES,
            false => self.arguments.size.next_multiple_of(4),
        }
    }

    fn descriptor(&self, out: &mut Writer) {
        let (has, resources) = (|input| u64::from(self.inputs.has(input)), self.resources);
        let fields = [
            ("group_segment_fixed_size", self.lds),
            ("private_segment_fixed_size", resources.stack),
            ("kernarg_size", self.argument_bytes()),
            ("user_sgpr_dispatch_ptr", has(Input::DispatchPointer)),
            ("user_sgpr_queue_ptr", has(Input::QueuePointer)),
            ("user_sgpr_kernarg_segment_ptr", has(Input::Arguments)),
            ("user_sgpr_dispatch_id", has(Input::DispatchId)),
            ("uses_dynamic_stack", resources.has_dynamic_stack.into()),
            ("enable_private_segment", (resources.stack > 0 || resources.has_dynamic_stack).into()),
            ("system_sgpr_workgroup_id_x", has(Input::GroupX)),
            ("system_sgpr_workgroup_id_y", has(Input::GroupY)),
            ("system_sgpr_workgroup_id_z", has(Input::GroupZ)),
            ("system_vgpr_workitem_id", has(Input::ItemY).max(2 * has(Input::ItemZ))),
            ("next_free_vgpr", resources.vgprs.into()),
            ("next_free_sgpr", resources.sgprs.into()),
            ("float_denorm_mode_32", 3),
            match self.chip {
                Chip::Rdna3 => ("wavefront_size32", 1),
                Chip::Cdna3 => ("accum_offset", resources.vgprs.next_multiple_of(4).into()),
            },
        ];
        let name = out.name(self.id);
        out.push("\n");
        out.section_beside(Section::READ_ONLY, Some(self.id));
        writeln!(out, "\t.p2align 6\n\t.amdhsa_kernel {name}");
        fields.iter().for_each(|(field, value)| writeln!(out, "\t\t.amdhsa_{field} {value}"));
        out.push("\t.end_amdhsa_kernel\n");
    }

    fn metadata(&self, out: &mut Writer) {
        let (module, name) = (out.module, out.raw_name(self.id));
        writeln!(out, "  - .name: {}\n    .symbol: {}", quoted(&name), quoted(&[&name[..], b".kd"].concat()));
        let fields = [
            ("kernarg_segment_size", self.argument_bytes()),
            (
                "kernarg_segment_align",
                self.arguments.align.bytes().max(if self.has_implicit_arguments { 8 } else { 4 }),
            ),
            ("group_segment_fixed_size", self.lds),
            ("private_segment_fixed_size", self.resources.stack),
            ("wavefront_size", self.chip.lanes().into()),
            ("sgpr_count", self.resources.total_sgprs(self.chip).into()),
            ("vgpr_count", self.resources.vgprs.into()),
            ("max_flat_workgroup_size", largest_group(module, self.id).into()),
        ];
        fields.iter().for_each(|(field, value)| writeln!(out, "    .{field}: {value}"));
        writeln!(out, "    .uses_dynamic_stack: {}", self.resources.has_dynamic_stack);
        if let Some(sizes) = required_group_size(module, self.id) {
            writeln!(out, "    .reqd_workgroup_size: {sizes:?}");
        }
        if !self.arguments.explicit.is_empty() || self.has_implicit_arguments {
            out.push("    .args:\n");
        }
        for (index, (argument, param)) in self.arguments.explicit.iter().zip(module.body(self.id).params()).enumerate()
        {
            let pointee_align = module.function(self.id).attrs.param(index).align().map_or(1, |align| align.bytes());
            let kind = match module.ctx.address_space(argument.ty).filter(|_| !argument.is_by_reference) {
                Some(space::LOCAL) => {
                    format!("dynamic_shared_pointer, .address_space: local, .pointee_align: {pointee_align}")
                }
                Some(space::GLOBAL) => "global_buffer, .address_space: global".into(),
                Some(space::CONSTANT) => "global_buffer, .address_space: constant".into(),
                Some(space::FLAT) => "global_buffer, .address_space: generic".into(),
                _ => "by_value".into(),
            };
            let name = match param.name {
                Name::Text(name) => format!(", .name: {}", quoted(module.ctx.bytes(name))),
                _ => String::new(),
            };
            let size = module.layout.alloc_size(argument.ty);
            writeln!(out, "      - {{ .offset: {}, .size: {size}, .value_kind: {kind}{name} }}", argument.offset);
        }
        for (offset, size, kind) in IMPLICIT.iter().filter(|_| self.has_implicit_arguments) {
            let offset = self.arguments.implicit_offset() + offset;
            writeln!(out, "      - {{ .offset: {offset}, .size: {size}, .value_kind: hidden_{kind} }}");
        }
    }
}
