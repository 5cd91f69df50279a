//! Finds values under which a formula holds whatever its universal variables are.
//!
//! The formula is required of a growing list of instances. Each candidate is challenged, and the values that defeat it
//! become the next instance: as terms where possible, since a term rules out far more candidates than a number does.

use passlens_ir::{ApInt, HashMap};

use super::matching::{Bindings, Matcher};
use super::sat::{Solver, WORK_PER_TERM};
use super::{Budget, Exhausted, Kind, Model, Term};

const MAX_INSTANCES: usize = 80;
const WORK_PER_REWRITE: usize = 12;

/// `hints` are pairs of terms that the universal variables, which are all in the first, would do well to make equal.
pub fn find_for_all_choices<'t>(
    formula: Term<'t>,
    hints: &[(Term<'t>, Term<'t>)],
    budget: &mut Budget,
) -> Result<Option<Model>, Exhausted> {
    if !formula.has_universal() {
        return Solver::new(formula).solve(budget);
    }
    let parts = formula.subterms(|_| true);
    let variables = parts.iter().copied().filter(|part| part.is_variable() && part.has_universal()).collect();
    let search = Search { formula, variables, parts };
    let mut guesses = [search.guess(hints, false, budget)?, search.guess(hints, true, budget)?];
    let mut candidates = Solver::new(search.instance(&guesses[0], budget)?);
    for round in 0..MAX_INSTANCES {
        let Some(mut model) = candidates.solve(budget)? else { return Ok(None) };
        if round == 0 && guesses[0] != guesses[1] {
            candidates.require(search.instance(&guesses[1], budget)?);
            continue;
        }
        let Some(mut answer) = Solver::new(!search.under(&mut model, budget)?).solve(budget)? else {
            return Ok(Some(model));
        };
        search.variables.iter().for_each(|&variable| model.set(variable, answer.value(variable)));
        let bindings = search.generalise(&mut model, &guesses[0], round, budget)?;
        candidates.require(search.instance(&bindings, budget)?);
        guesses.swap(0, 1);
    }
    Err(Exhausted)
}

struct Search<'t> {
    formula: Term<'t>,
    variables: Vec<Term<'t>>,
    /// All subterms, operands first.
    parts: Vec<Term<'t>>,
}

impl<'t> Search<'t> {
    fn guess(
        &self,
        hints: &[(Term<'t>, Term<'t>)],
        inverts: bool,
        budget: &mut Budget,
    ) -> Result<Bindings<'t>, Exhausted> {
        let mut matcher = Matcher::default();
        for inverts in [inverts, !inverts] {
            for &(pattern, goal) in hints {
                if inverts {
                    matcher.invert(pattern, goal)
                } else {
                    matcher.match_shapes(pattern, goal)
                }
                budget.spend(WORK_PER_TERM * std::mem::take(&mut matcher.visited))?;
            }
        }
        let binding =
            |variable: &Term<'t>| (*variable, matcher.bindings.get(variable).copied().unwrap_or(variable.like(0)));
        Ok(self.variables.iter().map(binding).collect())
    }

    fn instance(&self, bindings: &Bindings<'t>, budget: &mut Budget) -> Result<Term<'t>, Exhausted> {
        budget.spend(WORK_PER_REWRITE * self.parts.len())?;
        Ok(self.formula.rewrite(&mut bindings.clone(), Term::has_universal, |_, rebuilt| rebuilt))
    }

    /// The formula with all but its universal variables fixed by the model.
    fn under(&self, model: &mut Model, budget: &mut Budget) -> Result<Term<'t>, Exhausted> {
        budget.spend(WORK_PER_REWRITE * self.parts.len())?;
        let terms = self.formula.terms;
        let fixed = self.parts.iter().filter(|part| !part.has_universal());
        let mut done: HashMap<_, _> = fixed.map(|&part| (part, terms.number(model.value(part)))).collect();
        Ok(self.formula.rewrite(&mut done, Term::has_universal, |_, rebuilt| {
            let Kind::Apply(function) = rebuilt.kind() else { return rebuilt };
            let table = model.results.iter().filter(|((known, _), _)| *known == function);
            table.fold(rebuilt.like(0), |rest, ((_, argument), result)| {
                rebuilt.operand(0).equals(terms.number(argument.clone())).choose(terms.number(result.clone()), rest)
            })
        }))
    }

    /// Terms for the universal variables under which the formula still fails in `model`, as it does now.
    fn generalise(
        &self,
        model: &mut Model,
        guess: &Bindings<'t>,
        round: usize,
        budget: &mut Budget,
    ) -> Result<Bindings<'t>, Exhausted> {
        let terms = self.formula.terms;
        let mut bindings = Bindings::default();
        let mut attempt = |model: &mut Model, variable: Term<'t>, candidate: Term<'t>| {
            let (old, new) = (model.value(variable), model.value(candidate));
            if old == new {
                return Ok(true);
            }
            budget.spend(WORK_PER_TERM * self.parts.len())?;
            model.set(variable, new);
            let fails = !model.evaluate(&self.parts);
            if !fails {
                model.set(variable, old);
            }
            Ok(fails)
        };
        for &variable in &self.variables {
            let width = variable.width();
            let edges = [ApInt::zero, ApInt::all_ones, ApInt::one, ApInt::signed_min, ApInt::signed_max];
            let others = self.parts.iter().copied().filter(|part| !part.has_universal() && part.width() == width);
            let mut kin: Vec<Term> = others.clone().filter(|part| part.shape() == variable.shape()).collect();
            let turn = round % kin.len().max(1);
            kin.rotate_left(turn);
            let likely = [guess[&variable]].into_iter().chain(edges.map(|edge| terms.number(edge(width))));
            let mut chosen = None;
            for candidate in likely.chain(kin.into_iter().take(4)) {
                if attempt(model, variable, candidate)? {
                    chosen = Some(candidate);
                    break;
                }
            }
            let value = model.value(variable);
            let chosen = chosen.or_else(|| {
                let near = others.flat_map(|part| [0, 1, -1].map(|distance| (part, distance)));
                let near: Vec<_> =
                    near.filter(|&(part, distance)| model.value(part).add_i64(distance) == value).collect();
                near.get(round % near.len().max(1)).map(|&(part, distance)| part.plus(distance))
            });
            bindings.insert(variable, chosen.unwrap_or(terms.number(value)));
        }
        Ok(bindings)
    }
}
