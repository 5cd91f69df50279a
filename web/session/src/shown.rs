//! The function on show: its steps, and the two sides of the selected one.

use passlens_protocol::{
    Chunk, Configuration, Contents, FunctionTrace, Moment, Readiness, Reasons, Showing, Side, Step, StepView,
    VectorVerdict, View,
};

use crate::code::Code;
use crate::diff;
use crate::graph;
use crate::rival::{Rival, code_at};
use crate::trace::{Trace, find_step};
use crate::verdicts::{self, Request};

/// A step, its two neighbours, and room to turn round.
const PREPARED_VIEWS: usize = 6;

pub struct Shown {
    pub trace: Box<dyn Trace>,
    rival: Option<Rival>,
    /// What the first configuration was made from.
    request: Request,
    pub contents: Contents,
    pub function: String,
    /// That of the trace that was last made of it.
    readiness: Readiness,
    /// With a rival, those of both.
    steps: Vec<Step>,
    /// The latest views of this function, the newest last.
    prepared: Vec<(View, StepView)>,
}

/// Two listings to set beside each other.
struct Sides {
    showing: Showing,
    code: (Code, Code),
    moments: [Moment; 2],
    reasons: Reasons,
}

/// Every input goes through `retarget`, so it tells little about this one.
fn is_telling(step: &Step) -> bool {
    step.changed && step.pass != "retarget"
}

impl Shown {
    pub fn new(trace: Box<dyn Trace>, rival: Option<Box<dyn Trace>>, request: Request) -> Self {
        let contents = trace.contents();
        Self {
            trace,
            rival: rival.map(|rival| Rival::new(rival, &contents)),
            request,
            contents,
            function: String::new(),
            readiness: Readiness::Begun,
            steps: Vec::new(),
            prepared: Vec::new(),
        }
    }

    pub fn rival_trace(&mut self) -> Option<&mut dyn Trace> {
        Some(&mut *self.rival.as_mut()?.trace)
    }

    pub fn traces(&mut self) -> impl Iterator<Item = &mut Box<dyn Trace>> {
        std::iter::once(&mut self.trace).chain(self.rival.as_mut().map(|rival| &mut rival.trace))
    }

    pub fn trace_of(&mut self, configuration: Configuration) -> &mut dyn Trace {
        match &mut self.rival {
            Some(rival) if configuration == Configuration::Rival => &mut *rival.trace,
            _ => &mut *self.trace,
        }
    }

    /// Has the function that the view names, or else the first, compiled before the others.
    pub fn choose(&mut self, view: &View) {
        let functions = &self.contents.functions;
        let named = |name: &String| {
            functions.iter().find(|function| function.name == *name || function.demangled.as_ref() == Some(name))
        };
        let chosen = view.function.as_ref().and_then(named).or(functions.first());
        let chosen = chosen.map(|function| function.name.clone()).unwrap_or_default();
        self.traces().for_each(|trace| trace.hurry(&chosen));
        self.function = chosen;
        self.steps.clear();
        self.prepared.clear();
    }

    /// Takes one step towards the chosen function's assembly, and says whether there was one to take.
    pub fn compile_chosen(&mut self) -> bool {
        self.advance_while(Readiness::Begun)
    }

    /// Takes one step towards making a preview final, and says whether there was one to take.
    pub fn confirm_preview(&mut self) -> bool {
        self.advance_while(Readiness::Preview)
    }

    fn advance_while(&mut self, readiness: Readiness) -> bool {
        let function = &self.function;
        let mut traces = std::iter::once(&mut self.trace).chain(self.rival.as_mut().map(|rival| &mut rival.trace));
        traces.any(|trace| trace.readiness(function) == readiness && trace.advance())
    }

    pub fn is_preview(&self) -> bool {
        self.readiness == Readiness::Preview
    }

    /// The chosen function's steps so far, if there are new ones and the view has one to show among them.
    pub fn first_steps(&mut self, view: &View) -> Option<FunctionTrace> {
        let steps = self.trace.steps(&self.function);
        let is_wanted = |step: &Step| view.step.as_ref().map_or(is_telling(step), |name| step.name == *name);
        let is_plain = self.rival.is_none() && view.from.is_none();
        if !is_plain || steps.len() == self.steps.len() || !steps.iter().any(is_wanted) {
            return None;
        }
        self.steps.clone_from(&steps);
        self.readiness = Readiness::Begun;
        let function = self.function.clone();
        Some(FunctionTrace { function, steps, readiness: Readiness::Begun, ..FunctionTrace::default() })
    }

    /// For when the chosen function has no step left.
    pub fn function_trace(&mut self) -> FunctionTrace {
        let function = self.function.clone();
        let is_preview = self.traces().any(|trace| trace.readiness(&function) == Readiness::Preview);
        self.readiness = if is_preview { Readiness::Preview } else { Readiness::Final };
        if self.contents.functions.is_empty() {
            return FunctionTrace::default();
        }
        self.prepared.clear();
        self.steps = self.trace.steps(&self.function);
        let last = Moment { step: self.steps.len().saturating_sub(1) as u32, ..Moment::default() };
        let mut shown = FunctionTrace { function, readiness: self.readiness, ..FunctionTrace::default() };
        if let Some(rival) = &mut self.rival {
            self.steps = rival.align(std::mem::take(&mut self.steps), &self.function);
            shown.parting = rival.parting(&mut *self.trace, &self.function, &self.steps);
        }
        match self.trace.assembly(&self.function) {
            Ok(mut assembly) => {
                self.trace.locate(&mut assembly);
                shown.assembly = assembly.into_listing(last);
            }
            Err(why) => shown.absence = Some(why),
        }
        FunctionTrace { steps: self.steps.clone(), ..shown }
    }

    pub fn prepare(&mut self, view: &View) -> Option<&StepView> {
        let index = self.selected(view)?;
        let view = View { step: Some(self.steps[index].name.clone()), ..view.clone() };
        let known = self.prepared.iter().position(|(other, _)| *other == view).map(|index| self.prepared.remove(index));
        let entry = known.unwrap_or_else(|| (view.clone(), self.step_view(index, &view)));
        self.prepared.drain(..self.prepared.len().saturating_sub(PREPARED_VIEWS - 1));
        self.prepared.push(entry);
        self.prepared.last().map(|(_, step)| step)
    }

    /// Prepares a view that an arrow would ask for, and says whether there was one left.
    pub fn look_ahead(&mut self, view: &View) -> bool {
        self.unprepared_neighbour(view).is_some_and(|view| self.prepare(&view).is_some())
    }

    fn unprepared_neighbour(&self, view: &View) -> Option<View> {
        let (earlier, later) = self.steps.split_at(self.selected(view)?);
        let is_listed = |step: &&Step| step.is_notable() || view.all_steps;
        let neighbours = [later[1..].iter().find(is_listed), earlier.iter().rfind(is_listed)].into_iter().flatten();
        let mut views = neighbours.map(|step| View { step: Some(step.name.clone()), rewrite: None, ..view.clone() });
        views.find(|view| self.prepared.iter().all(|(other, _)| other != view))
    }

    fn selected(&self, view: &View) -> Option<usize> {
        let first_change = || self.steps.iter().position(is_telling);
        let named = view.step.as_ref().and_then(|name| find_step(&self.steps, name));
        named.or_else(first_change).or(self.steps.len().checked_sub(1))
    }

    fn step_view(&mut self, index: usize, view: &View) -> StepView {
        let sides = self
            .rivals(index)
            .or_else(|| self.one_rewrite(index, view.rewrite?))
            .or_else(|| self.since(view.from.as_ref()?, index))
            .unwrap_or_else(|| self.whole_step(index));
        self.present(self.steps[index].name.clone(), sides, view)
    }

    /// What one of the first configuration's own steps changed.
    pub fn own_step(&mut self, index: usize, name: String) -> StepView {
        let sides = self.whole_step(index);
        self.present(name, sides, &View::default())
    }

    fn whole_step(&mut self, index: usize) -> Sides {
        self.step_of(Configuration::Own, index)
    }

    fn step_of(&mut self, configuration: Configuration, index: usize) -> Sides {
        let function = self.function.clone();
        let trace = self.trace_of(configuration);
        let moment = |side| Moment { configuration, step: index as u32, rewrite: None, side };
        let code = trace.sides(&function, index, None);
        let mut reasons = trace.reasons(&function, index);
        reasons.verdicts = self.verdicts(moment(Side::After));
        Sides { showing: Showing::Step, code, moments: [Side::Before, Side::After].map(moment), reasons }
    }

    /// Remedies can be tried only on the first configuration.
    fn verdicts(&mut self, Moment { configuration, step, .. }: Moment) -> Vec<VectorVerdict> {
        let function = self.function.clone();
        let found = self.trace_of(configuration).verdicts(&function, step as usize);
        if found.is_empty() {
            return Vec::new();
        }
        let function = self.contents.functions.iter().find(|each| each.name == function);
        verdicts::present(found, &self.request, function.filter(|_| configuration == Configuration::Own))
    }

    fn one_rewrite(&mut self, index: usize, rewrite: u32) -> Option<Sides> {
        let mut sides = self.whole_step(index);
        let firing = sides.reasons.fired.get(rewrite as usize - 1)?;
        let code = self.trace.sides(&self.function, index, Some(rewrite));
        if firing.required || code.0.text == code.1.text {
            let note = format!("Rewrite {rewrite} shows nothing on its own, so this is the whole pass.");
            sides.reasons.note = Some(note);
            return Some(sides);
        }
        let moments = sides.moments.map(|moment| Moment { rewrite: Some(rewrite), ..moment });
        Some(Sides { showing: Showing::Rewrite(rewrite), code, moments, ..sides })
    }

    fn since(&mut self, from: &str, index: usize) -> Option<Sides> {
        let from = from.strip_suffix(".1").unwrap_or(from);
        let step = self.steps.iter().position(|step| step.name == from)? as u32;
        let mut sides = self.whole_step(index);
        sides.showing = Showing::Since(from.to_owned());
        sides.moments[0] = Moment { step, ..Moment::default() };
        sides.code = (code_at(&mut *self.trace, &self.function, sides.moments[0]), sides.code.1.without_target());
        Some(sides)
    }

    fn rivals(&mut self, index: usize) -> Option<Sides> {
        let rival = self.rival.as_mut()?;
        let (moments, step) = (rival.moments(index), &self.steps[index]);
        let refusal = (step.only_in == Some(Configuration::Own)).then(|| rival.trace.assembly(&self.function).err());
        let refusal = refusal.flatten().map(|why| format!("B has no code for this function: {}", why.message));
        if !rival.is_compared(index) {
            let doer = moments[step.only_in? as usize];
            let mut sides = self.step_of(doer.configuration, doer.step as usize);
            sides.reasons.note = refusal.or(sides.reasons.note);
            return Some(sides);
        }
        let mut code = rival.results(&mut *self.trace, &self.function, index);
        // The two may have different IR, and then only the source is common to them.
        self.trace.locate(&mut code.0);
        rival.trace.locate(&mut code.1);
        let mut reasons = rival.reasons(&mut *self.trace, &self.function, index, step);
        reasons.note = refusal.or(reasons.note);
        reasons.verdicts = self.verdicts(moments[step.only_in.unwrap_or_default() as usize]);
        Some(Sides { showing: Showing::Rivals, code, moments, reasons })
    }

    fn present(&mut self, step: String, sides: Sides, view: &View) -> StepView {
        let Sides { showing, code: whole, moments, mut reasons } = sides;
        let folded = (!view.metadata).then(|| (whole.0.without_metadata(), whole.1.without_metadata()));
        let owner = moments[0].configuration;
        let mut chunks = self.align(folded.as_ref().unwrap_or(&whole), &showing, owner);
        let (mut before, mut after) = match folded {
            Some(folded) if !chunks.is_empty() && diff::shows_no_change(&chunks) => {
                let unfolded = self.align(&whole, &showing, owner);
                if diff::shows_no_change(&unfolded) {
                    folded
                } else {
                    chunks = unfolded;
                    reasons.note.get_or_insert_with(|| "Only metadata differs, so it is shown.".to_owned());
                    whole
                }
            }
            folded => folded.unwrap_or(whole),
        };
        if showing != Showing::Rivals {
            self.trace_of(owner).locate(&mut before);
            self.trace_of(owner).locate(&mut after);
        }
        StepView {
            graphs: view.graph.then(|| graph::of_sides(&before, &after, &chunks)),
            before: before.into_listing(moments[0]),
            after: after.into_listing(moments[1]),
            step,
            showing,
            reasons,
            chunks,
        }
    }

    /// Two languages have no lines in common, and get no chunks.
    fn align(&mut self, (before, after): &(Code, Code), showing: &Showing, owner: Configuration) -> Vec<Chunk> {
        match &self.rival {
            _ if before.level != after.level => Vec::new(),
            Some(rival) if *showing == Showing::Rivals => rival.align_results(before, after),
            _ => self.trace_of(owner).align(before, after),
        }
    }
}
