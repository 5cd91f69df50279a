//! Expressions as text, in the notation that LLVM's users know: `{0,+,4}<nuw><%loop>`.

use std::fmt::{self, Display, Formatter};

use passlens_ir::graph::LoopId;
use passlens_ir::{Flags, Name, Order, Value};

use super::expand::extreme_intrinsic;
use super::{Expr, Kind, Scev};

struct Shown<'a>(Scev<'a>, Expr);

impl<'a> Scev<'a> {
    pub fn display(self, expr: Expr) -> impl Display + 'a {
        Shown(self, expr)
    }

    /// A line about a value that changes with a loop: its formula and its bounds.
    pub fn describe(self, value: Value) -> Option<String> {
        let expr = self.of(value).filter(|&expr| self.mentions(expr, &|kind| matches!(kind, Kind::Rec(_))))?;
        let bounds = self.bounds(expr);
        let span = |signed| bounds.read(signed).high - bounds.read(signed).low;
        let range = bounds.read(span(true) < span(false));
        Some(match range.high - range.low + 1 == 1 << self.bits(expr) {
            true => self.display(expr).to_string(),
            false => format!("{}, from {} to {}", self.display(expr), range.low, range.high),
        })
    }

    /// A sentence about how often a loop goes round.
    pub fn describe_loop(self, id: LoopId) -> String {
        let counts = self.counts(id);
        match (counts.exact, counts.max) {
            (Some(exact), Some(max)) if self.as_const(exact).is_none() => {
                format!("The back edge is taken {} times, and at most {max}.", self.display(exact))
            }
            (Some(_), Some(max)) => format!("The back edge is taken {max} times."),
            (None, Some(max)) => format!("The back edge is taken at most {max} times."),
            (_, None) => "How often the back edge is taken is not known.".into(),
        }
    }

    fn name(self, sigil: char, name: Name) -> String {
        match name {
            Name::Text(text) => format!("{sigil}{}", self.body.ctx.text(text)),
            Name::Number(number) => format!("{sigil}{number}"),
            Name::None => format!("{sigil}unnamed"),
        }
    }

    fn value_name(self, value: Value) -> String {
        match (value, self.body.ctx.as_global(value)) {
            (Value::Inst(inst), _) => self.name('%', self.body[inst].name),
            (Value::Arg(index), _) => self.name('%', self.body.params()[index as usize].name),
            (_, Some(global)) => self.name('@', self.module[global].name),
            _ if self.body.ctx.is_zero(value) => "null".into(),
            _ => "constant".into(),
        }
    }
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(scev, expr) = *self;
        let show = |operand| Shown(scev, operand);
        match *scev.kind(expr) {
            Kind::Const(value) => write!(f, "{value}"),
            Kind::Unknown(value) => f.write_str(&scev.value_name(value)),
            Kind::Sum(constant, ref terms) => write_sum(f, scev, constant, terms),
            Kind::Product(a, b) => write!(f, "({} * {})", show(a), show(b)),
            Kind::Quotient(operand, by) => write!(f, "({} /u {by})", show(operand)),
            Kind::Cast(op, operand) => write!(f, "({} {} to i{})", op.name(), show(operand), scev.bits(expr)),
            Kind::Extreme(pick, a, b) => write!(f, "{}({}, {})", extreme_intrinsic(pick).name(), show(a), show(b)),
            Kind::Rec(rec) => {
                write!(f, "{{{},+,{}}}", show(rec.start), show(rec.step))?;
                for (flag, text) in [(Flags::NUW, "<nuw>"), (Flags::NSW, "<nsw>")] {
                    f.write_str(if scev.wrap_flags(expr).contains(flag) { text } else { "" })?;
                }
                write!(f, "<{}>", scev.name('%', scev.body.block_name(scev.loops[rec.id].header)))
            }
        }
    }
}

fn write_sum(f: &mut Formatter<'_>, scev: Scev, constant: i64, terms: &[(Expr, i64)]) -> fmt::Result {
    let text = |&(term, times): &(Expr, i64)| match times.unsigned_abs() {
        1 => (times < 0, Shown(scev, term).to_string()),
        factor => (times < 0, format!("{factor} * {}", Shown(scev, term))),
    };
    let mut parts: Vec<(bool, String)> = terms.iter().map(text).collect();
    parts.extend((constant != 0).then(|| (constant < 0, constant.unsigned_abs().to_string())));
    parts.order_by_key(|&(is_negative, _)| is_negative);
    for (index, (is_negative, part)) in parts.iter().enumerate() {
        let signs = if index == 0 { ["(", "(-"] } else { [" + ", " - "] };
        write!(f, "{}{part}", signs[usize::from(*is_negative)])?;
    }
    f.write_str(")")
}
