//! Renumbers a function's locals, so that functions look alike and compress better: the frame pointer is local 0, and
//! after the parameters the most used come first.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::Result;
use wasm_encoder::{Encode, InstructionSink, ValType};
use wasmparser::{FunctionBody, Operator};

struct Mention {
    local: usize,
    /// Where its index is written in the file.
    bytes: Range<usize>,
}

/// Gives the new body.
pub fn renumber(file: &[u8], body: &FunctionBody, parameters: &[ValType]) -> Result<Vec<u8>> {
    let mut types = parameters.to_vec();
    for group in body.get_locals_reader()? {
        let (count, ty) = group?;
        types.extend(std::iter::repeat_n(ValType::try_from(ty)?, count as usize));
    }
    let mentions = mentions(body)?;
    let mut uses = vec![0; types.len()];
    mentions.iter().for_each(|mention| uses[mention.local] += 1);

    // The old index of each new one.
    let mut order: Vec<usize> = (0..types.len()).collect();
    let can_take_first = |&local: &usize| local >= parameters.len() && parameters.first() == Some(&ValType::I32);
    let frame_pointer = frame_pointer(body)?.filter(can_take_first);
    if let Some(frame_pointer) = frame_pointer {
        order.swap(0, frame_pointer);
    }
    order[parameters.len()..].sort_by_key(|&local| (types[local], Reverse(uses[local])));
    let mut indices = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&local, index)| indices[local] = index);

    let mut new_body = Vec::new();
    let declared: Vec<ValType> = order[parameters.len()..].iter().map(|&local| types[local]).collect();
    declare(&declared, &mut new_body);
    if frame_pointer.is_some() {
        // The first parameter moves out of the way.
        InstructionSink::new(&mut new_body).local_get(0).local_set(indices[0]);
    }
    let mut copied = body.get_operators_reader()?.original_position();
    for Mention { local, bytes } in mentions {
        new_body.extend(&file[copied..bytes.start]);
        indices[local].encode(&mut new_body);
        copied = bytes.end;
    }
    new_body.extend(&file[copied..body.range().end]);
    Ok(new_body)
}

fn mentions(body: &FunctionBody) -> Result<Vec<Mention>> {
    let mut mentions = Vec::new();
    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        if let Operator::LocalGet { local_index }
        | Operator::LocalSet { local_index }
        | Operator::LocalTee { local_index } = operator
        {
            mentions.push(Mention { local: local_index as usize, bytes: offset + 1..operators.original_position() });
        }
    }
    Ok(mentions)
}

/// It is set before anything is read, so it does not mind starting as a parameter and not as zero.
fn frame_pointer(body: &FunctionBody) -> Result<Option<usize>> {
    use Operator::*;
    let prologue: Vec<Operator> = body.get_operators_reader()?.into_iter().take(4).collect::<Result<_, _>>()?;
    Ok(match prologue[..] {
        [GlobalGet { .. }, I32Const { .. }, I32Sub, LocalTee { local_index } | LocalSet { local_index }] => {
            Some(local_index as usize)
        }
        _ => None,
    })
}

fn declare(types: &[ValType], body: &mut Vec<u8>) {
    let groups: Vec<&[ValType]> = types.chunk_by(|one, next| one == next).collect();
    groups.len().encode(body);
    for group in groups {
        group.len().encode(body);
        group[0].encode(body);
    }
}
