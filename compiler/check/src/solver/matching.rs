//! Guesses a term for each universal variable that makes two terms equal. Any guess is sound; a good one ends the search.

use passlens_ir::{HashMap, HashSet};

use super::{Kind, Term};

pub type Bindings<'t> = HashMap<Term<'t>, Term<'t>>;

#[derive(Default)]
pub struct Matcher<'t> {
    pub bindings: Bindings<'t>,
    matched: HashSet<Term<'t>>,
    inverted: HashSet<Term<'t>>,
    pub visited: usize,
}

impl<'t> Matcher<'t> {
    fn bind(&mut self, variable: Term<'t>, value: Term<'t>) {
        if variable.width() == value.width() && !value.has_universal() {
            self.bindings.entry(variable).or_insert(value);
        }
    }

    /// Pairs each of the largest parts of `pattern` with a part of `goal` that has its shape, in order.
    pub fn match_shapes(&mut self, pattern: Term<'t>, goal: Term<'t>) {
        if !pattern.has_universal() || self.matched.contains(&pattern) {
            return;
        }
        let mut candidates: HashMap<u64, Vec<Term>> = HashMap::default();
        for part in goal.subterms(|_| true).into_iter().rev() {
            candidates.entry(part.shape()).or_default().push(part);
            self.visited += 1;
        }
        let mut found = Vec::new();
        pattern.subterms(|part| {
            let is_open = part.has_universal() && !self.matched.contains(&part);
            let has_twin = is_open && candidates.contains_key(&part.shape());
            found.extend(has_twin.then_some(part));
            is_open && !has_twin
        });
        found.sort_unstable_by_key(|part| part.id);
        for part in found {
            let Some(twins) = candidates.get_mut(&part.shape()) else { continue };
            let twin = if twins.len() > 1 { twins.pop() } else { twins.first().copied() };
            self.unify(part, twin.unwrap_or(part));
        }
    }

    fn unify(&mut self, pattern: Term<'t>, twin: Term<'t>) {
        let mut work = vec![(pattern, twin)];
        while let Some((pattern, twin)) = work.pop() {
            if pattern.has_universal() && self.matched.insert(pattern) {
                if pattern.is_variable() {
                    self.bind(pattern, twin);
                }
                work.extend(pattern.operands().into_iter().zip(twin.operands()));
            }
        }
    }

    /// Solves `pattern = goal` for the variables that can be reached by undoing operations.
    pub fn invert(&mut self, pattern: Term<'t>, goal: Term<'t>) {
        let mut work = vec![(pattern, goal)];
        while let Some((pattern, goal)) = work.pop() {
            if !pattern.has_universal() || pattern.width() != goal.width() || !self.inverted.insert(pattern) {
                continue;
            }
            self.visited += 1;
            let operands = pattern.operands();
            let (open, other) = match operands[..] {
                [] => {
                    self.bind(pattern, goal);
                    continue;
                }
                [a, b] if !a.has_universal() => (b, a),
                _ => (operands[0], operands[operands.len() - 1]),
            };
            // Where both operands are open, the second is made to change nothing.
            let fixed = if other.has_universal() { other.like(0) } else { other };
            match pattern.kind() {
                Kind::Not => work.push((open, !goal)),
                Kind::Add => work.extend([(open, goal - fixed), (other, fixed)]),
                Kind::Xor => work.extend([(open, goal ^ fixed), (other, fixed)]),
                Kind::Mul if other.is_true() => work.push((open, -goal)),
                Kind::Mul if let Some(shift) = other.value().and_then(|factor| factor.exact_log2()) => {
                    work.push((open, goal.shift(Kind::LShr, goal.like(shift.into()))));
                }
                Kind::Mul | Kind::UDiv if operands[1].has_universal() => {
                    work.extend([(operands[0], goal), (operands[1], goal.like(1))])
                }
                Kind::And => work.extend([(open, goal), (other, goal)]),
                Kind::URem | Kind::Shl | Kind::LShr | Kind::AShr => work.push((operands[0], goal)),
                Kind::Equal => work.extend([(open, goal.choose(fixed, !fixed)), (other, fixed)]),
                Kind::Below => {
                    let [low, high] = [!goal, goal].map(|condition| condition.spread(open.width()));
                    work.extend([(operands[0], low), (operands[1], high)]);
                }
                Kind::Choose => work.extend([(operands[1], goal), (operands[2], goal)]),
                Kind::Concat => {
                    let (high, low) = (operands[0], operands[1]);
                    work.extend([(high, goal.extract(low.width(), high.width())), (low, goal.extract(0, low.width()))]);
                }
                Kind::Extract(start) => {
                    work.push((open, goal.resize(open.width(), false).shift(Kind::Shl, open.like(start.into()))));
                }
                _ => {}
            }
        }
    }
}
