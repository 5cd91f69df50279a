//! Makes the instructions that a row names. Nothing is emitted until all their operands are known to fit.

use passlens_opt::rewrite::syntax::NodeId;
use smallvec::SmallVec;

use super::Item;
use super::matcher::Match;
use super::row::Meaning;
use crate::dag::{Input, Val};
use crate::mir::{Opcode, OperandDesc, Role};

enum Planned {
    Value(Val),
    Number(i64),
    Instruction(Opcode, Vec<Planned>),
}

impl Match<'_> {
    pub(super) fn emit(&self) -> Option<()> {
        match self.plan(self.row.result, &OperandDesc::default())? {
            Planned::Instruction(opcode, inputs) => self.emit_planned(opcode, self.root.into(), inputs),
            Planned::Value(value) => self.s.copy(self.s.def(self.root), value),
            Planned::Number(_) => return None,
        }
        Some(())
    }

    fn plan(&self, id: NodeId, place: &OperandDesc) -> Option<Planned> {
        Some(match self.row.meaning(id) {
            Some(&Meaning::Instruction(opcode)) => {
                let mut args = self.row.tree.nodes[id].args.iter();
                let input = |place: &OperandDesc| match args.next() {
                    Some(&arg) => self.plan(arg, place),
                    None if place.role == Some(Role::LaneType) => {
                        (self.row.lane_type)(self.root.ty).filter(|&ty| place.accepts_imm(ty)).map(Planned::Number)
                    }
                    None => None,
                };
                let inputs = opcode.operands.iter().filter(|place| !place.is_def()).map(input);
                Planned::Instruction(opcode, inputs.collect::<Option<_>>()?)
            }
            Some(Meaning::Types(types)) if place.role == Some(Role::LaneType) => {
                Planned::Number((self.row.lane_type)(types[0]).filter(|&ty| place.accepts_imm(ty))?)
            }
            Some(Meaning::Choice(name)) => Planned::Number(place.choices.iter().position(|it| it == name)? as i64),
            _ if let Some(Item::Value(value)) = self.item(id) => Planned::Value(value),
            _ => Planned::Number(self.immediate(self.number(id)?, place)?),
        })
    }

    /// The number as it is, without its sign or with one, whichever the operand takes.
    fn immediate(&self, number: i128, place: &OperandDesc) -> Option<i64> {
        let bits = self.bits.min(64);
        let unsigned = self.wrapped(number);
        let signed = if unsigned >> (bits - 1) == 1 { unsigned - (1 << bits) } else { unsigned };
        [number, unsigned, signed].into_iter().filter_map(|it| it.try_into().ok()).find(|&it| place.accepts_imm(it))
    }

    fn emit_planned(&self, opcode: Opcode, result: Input, planned: Vec<Planned>) {
        let fresh = |place: &OperandDesc| self.s.temporary(place.class.expect("an output is a register"));
        let mut inputs: SmallVec<[Input; 6]> = SmallVec::new();
        inputs.push(result);
        inputs.extend(opcode.operands[1..].iter().filter(|place| place.is_def()).map(|place| fresh(place).into()));
        for input in planned {
            inputs.push(match input {
                Planned::Value(value) => value.into(),
                Planned::Number(number) => number.into(),
                Planned::Instruction(inner, its_inputs) => {
                    let between = fresh(&inner.operands[0]);
                    self.emit_planned(inner, between.into(), its_inputs);
                    between.into()
                }
            });
        }
        self.s.emit(opcode, &mut inputs);
    }
}
