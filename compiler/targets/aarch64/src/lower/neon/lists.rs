//! The intrinsics on lists of registers: `ld2` to `st4`, and look-ups in tables.

use passlens_codegen::dag::{Builder, IntrinsicCall, Memory, Val, Values, Vt};
use passlens_ir::Align;
use smallvec::smallvec;

use super::{Lowered, arrangement, constant, expect, held_as, instruction};
use crate::instructions::List;

/// An intrinsic, as its instruction for two registers.
#[derive(Clone, Copy)]
pub(super) struct Kind(List);

/// What stands before and after the number of registers in a name.
const NAMES: [(&str, &str, List); 9] = [
    ("ld1x", "", List::Ld1x2),
    ("ld", "", List::Ld2),
    ("ld", "r", List::Ld2r),
    ("ld", "lane", List::Ld2Lane),
    ("st1x", "", List::St1x2),
    ("st", "", List::St2),
    ("st", "lane", List::St2Lane),
    ("tbl", "", List::Tbl2),
    ("tbx", "", List::Tbx2),
];

impl Kind {
    /// The kind of the intrinsic `name`, and the length of its list.
    pub fn of(name: &str) -> Option<(Self, usize)> {
        NAMES.iter().find_map(|&(before, after, list)| {
            let count = name.strip_prefix(before)?.strip_suffix(after)?.parse().ok()?;
            (2..=4).contains(&count).then_some((Self(list), count))
        })
    }

    pub fn lower(self, b: &Builder, count: usize, call: &IntrinsicCall) -> Lowered<Values> {
        match self.0 {
            List::Tbl2 | List::Tbx2 => self.look_up(b, count, call),
            _ => self.access(b, count, call),
        }
    }

    fn look_up(self, b: &Builder, count: usize, call: &IntrinsicCall) -> Lowered<Values> {
        expect(call.results.len() == 1)?;
        let ty = call.results[0];
        let types = (self.0 == List::Tbx2).then_some(ty).into_iter().chain(vec![Vt::I8.vector(16); count]).chain([ty]);
        expect(call.arguments.iter().map(|argument| argument.ty).eq(types))?;
        Ok(smallvec![instruction(b, self.0.of_length(count), ty, ty, call.arguments)?])
    }

    fn access(self, b: &Builder, count: usize, call: &IntrinsicCall) -> Lowered<Values> {
        let is_store = matches!(self.0, List::St1x2 | List::St2 | List::St2Lane);
        let has_lane = matches!(self.0, List::Ld2Lane | List::St2Lane);
        let taken = if is_store || has_lane { count } else { 0 };
        let given = if is_store { 0 } else { count };
        expect(call.arguments.len() == taken + usize::from(has_lane) + 1 && call.results.len() == given)?;
        let (members, pointer) = (&call.arguments[..taken], call.arguments[call.arguments.len() - 1]);
        let ty = call.results.first().copied().unwrap_or(call.arguments[0].ty);
        let mut types = members.iter().map(|member| &member.ty).chain(call.results);
        expect(ty.is_vector() && b.is_legal_type(held_as(ty)) && types.all(|&it| it == ty) && pointer.ty == Vt::I64)?;

        // With one lane there is nothing to interleave, and no such arrangement.
        let opcode = match (self.0, ty.lanes()) {
            (List::Ld2, 1) => List::Ld1x2,
            (List::St2, 1) => List::St1x2,
            (list, _) => list,
        }
        .of_length(count);
        let mut operands: Vec<Val> = vec![call.chain];
        operands.extend(members.iter().map(|&member| b.bitcast(member, held_as(ty))));
        if has_lane {
            operands.push(b.immediate(constant(b, call.arguments[taken], (0, ty.lanes() - 1))?.into()));
        }
        operands.extend([pointer, arrangement(b, opcode, ty)?]);
        let structures = if has_lane || self.0 == List::Ld2r { 1 } else { ty.lanes() };
        let memory = Memory::new(ty.vector(structures * count as u32), Align::ONE, 0);
        let mut results = b.machine_access(opcode, &vec![held_as(ty); given], &operands, memory);
        results[..given].iter_mut().for_each(|member| *member = b.bitcast(*member, ty));
        Ok(results)
    }
}
