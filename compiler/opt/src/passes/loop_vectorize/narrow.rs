//! C computes on bytes in `int`. Narrower lanes do the same work with fewer instructions, where the result is the same.

use passlens_ir::{HashMap, IndexSet, Inst, InstData, Intrinsic, Op, Value};

use super::survey::{Subject, Survey};
use crate::analysis::Query;

/// The lanes that instructions compute in, where those are narrower than their type.
pub type Widths = HashMap<Inst, u32>;

pub fn widths(subject: Subject, survey: &Survey) -> Widths {
    let body = subject.scev.body;
    let query = Query::new(subject.scev.module, subject.function, body);
    let mut seen: IndexSet<Inst> = IndexSet::default();
    let mut widths = Widths::default();
    let is_extension = |inst: &&Inst| matches!(body[**inst].op, Op::ZExt | Op::SExt);
    for &extension in survey.schedule.iter().filter(is_extension) {
        if seen.contains(&extension) {
            continue;
        }
        let web = web_around(subject, survey, extension);
        let members: Vec<Inst> = survey.schedule.iter().copied().filter(|inst| web.contains(inst)).collect();
        let is_wanted = |&inst: &Inst| !is_end(&body[inst]) && survey.results.contains(&inst.into());
        let bits = body.ctx.int_bits(body[extension].ty).unwrap_or(0);
        let serves = |&width: &u32| width < bits && keeps_results(subject, query, &members, width);
        if let Some(width) = [8, 16, 32].into_iter().find(serves).filter(|_| !members.iter().any(is_wanted)) {
            widths.extend(members.iter().map(|&member| (member, width)));
        }
        seen.extend(web);
    }
    widths
}

/// Uses a value of a web, and gives one of another type.
fn is_end(data: &InstData) -> bool {
    matches!(data.op, Op::Trunc | Op::ICmp)
}

/// All that exchanges values of the extension's type with it.
fn web_around(subject: Subject, survey: &Survey, extension: Inst) -> IndexSet<Inst> {
    let body = subject.scev.body;
    let ty = body[extension].ty;
    let mut web: IndexSet<Inst> = [extension].into_iter().collect();
    let mut done = 0;
    while let Some(&inst) = web.get_index(done) {
        done += 1;
        let operands = body[inst].operands().iter().filter(|&&operand| body.type_of(operand) == ty);
        web.extend(operands.filter_map(|&operand| subject.inside(operand)));
        if body[inst].ty == ty {
            web.extend(body.users(inst).filter(|user| survey.schedule.contains(user)));
        }
    }
    web
}

/// Follows how many low bits of each member are right when all are computed in `width` bits.
fn keeps_results(subject: Subject, query: Query, members: &[Inst], width: u32) -> bool {
    let body = subject.scev.body;
    let mut right_bits: HashMap<Inst, u32> = HashMap::default();
    let ty = members.iter().map(|&inst| &body[inst]).find(|data| !is_end(data)).map(|data| data.ty);
    for &inst in members {
        let data = &body[inst];
        let right =
            |value: Value| subject.inside(value).map_or(width, |inst| right_bits.get(&inst).copied().unwrap_or(0));
        let inputs = || data.operands().iter().copied().filter(|&operand| Some(body.type_of(operand)) == ty);
        let is_whole = |signed| inputs().all(|input| right(input) == width && fits(query, input, width, signed));
        let least = inputs().map(right).min().unwrap_or(width);
        let amount = data.operands().get(1).and_then(|&amount| body.ctx.as_int(amount));
        let shift = amount.and_then(|amount| amount.below(width));
        let kept = match (data.op, data.intrinsic()) {
            _ if subject.is_header_phi(inst) => None,
            (Op::Trunc, _) => Some(width).filter(|_| Some(data.ty) != ty && Some(least) >= body.ctx.int_bits(data.ty)),
            (Op::ZExt | Op::SExt, _) => (Some(data.ty) == ty).then_some(width),
            (Op::And, _) if amount.is_some_and(|mask| mask.active_bits() <= least) => Some(width),
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select | Op::Phi, _) => Some(least),
            (Op::Shl, _) => shift.map(|shift| width.min(least + shift)),
            (Op::LShr | Op::AShr, _) if is_whole(data.op == Op::AShr) => shift.and(Some(width)),
            (Op::LShr | Op::AShr, _) => shift.map(|shift| least.saturating_sub(shift)),
            (Op::UDiv | Op::URem, _) => (amount.is_some() && is_whole(false)).then_some(width),
            (_, Some(Intrinsic::UMin | Intrinsic::UMax)) => is_whole(false).then_some(width),
            (_, Some(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::Abs)) => is_whole(true).then_some(width),
            (Op::ICmp, _) => {
                let is_signed = data.int_predicate().is_some_and(|predicate| predicate.is_signed());
                (is_whole(true) || !is_signed && is_whole(false)).then_some(width)
            }
            _ => None,
        };
        let Some(kept) = kept else { return false };
        right_bits.insert(inst, kept);
    }
    members.iter().any(|&inst| is_end(&body[inst]))
}

fn fits(query: Query, value: Value, width: u32, signed: bool) -> bool {
    let range = query.tight_range(value, signed);
    match signed {
        true => {
            range.smin().signed_bits().max(range.smax().signed_bits()) <= width
                || range.bits() - query.sign_bits(value) < width
        }
        false => range.umax().active_bits() <= width,
    }
}
