//! Finds the slips in a row that would otherwise only keep it from ever firing.

use passlens_opt::rewrite::syntax::{Kind, NodeId, Parsed};

use super::row::{Meaning, Row};
use crate::mir::{OperandDesc, Role};

pub(super) fn check(row: &Row) -> Parsed<()> {
    let (pattern, rest) = row.tree.nodes.split_at(row.pattern + 1);
    for node in rest {
        if let Kind::Variable(letter) | Kind::Constant(letter) = node.kind
            && pattern.iter().all(|bound| bound.kind != node.kind)
        {
            return Err(format!("the pattern has no `{}`", char::from(letter)));
        }
    }
    for id in (0..=row.pattern).chain(row.result + 1..row.tree.nodes.len()) {
        if let Some(Meaning::Choice(name)) = row.meaning(id) {
            return Err(format!("`{name}` means nothing"));
        }
    }
    check_result(row, row.result, &OperandDesc::default())
}

fn check_result(row: &Row, id: NodeId, place: &OperandDesc) -> Parsed<()> {
    let args = &row.tree.nodes[id].args;
    match row.meaning(id) {
        Some(Meaning::Choice(name)) if !place.choices.contains(name) => Err(format!("`{name}` means nothing")),
        Some(Meaning::Instruction(opcode)) => {
            let inputs: Vec<_> = opcode.operands.iter().filter(|place| !place.is_def()).collect();
            if !inputs.get(args.len()..).is_some_and(|rest| rest.iter().all(|it| it.role == Some(Role::LaneType))) {
                return Err(format!("`{}` takes {} inputs", opcode.name, inputs.len()));
            }
            args.iter().zip(inputs).try_for_each(|(&arg, place)| check_result(row, arg, place))
        }
        _ => Ok(()),
    }
}
