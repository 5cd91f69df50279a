//! Rewrites finished code by what may have happened before each instruction, on any path.

use passlens_codegen::mir::analysis::Cfg;
use passlens_codegen::mir::{BlockId, Inst, MachineFunction};
use passlens_ir::graph::reverse_postorder;
use passlens_ir::{IdMap, IdSet};

pub trait History: Clone {
    /// Adds what another path brings, and says whether that was news. It can only be so many times.
    fn include(&mut self, other: &Self) -> bool;

    /// Moves past `inst`. Pushes whatever must come before it, and says whether it stays.
    fn step(&mut self, inst: &Inst, before: &mut Vec<Inst>) -> bool;
}

pub fn rewrite<H: History>(func: &mut MachineFunction, at_entry: H) -> bool {
    let cfg = Cfg::new(func);
    let order = reverse_postorder(&cfg);
    let mut scratch = Vec::new();
    let mut histories: IdMap<BlockId, Option<H>> = IdMap::default();
    histories[func.entry()] = Some(at_entry);
    let mut stale = IdSet::from_iter([func.entry()]);
    while func.layout.len() > 1 && !stale.is_empty() {
        for &block in &order {
            let Some(mut history) = stale.remove(block).then(|| histories[block].clone()).flatten() else { continue };
            for inst in &func[block].insts {
                history.step(inst, &mut scratch);
                scratch.clear();
                // A branch that is taken does not run what follows it.
                for to in inst.blocks() {
                    let is_first = histories[to].is_none();
                    if histories[to].get_or_insert_with(|| history.clone()).include(&history) || is_first {
                        stale.insert(to);
                    }
                }
            }
        }
    }
    let mut changed = false;
    for block in order {
        let Some(mut history) = histories[block].take() else { continue };
        let mut out = Vec::with_capacity(func[block].insts.len());
        for inst in std::mem::take(&mut func[block].insts) {
            let length = out.len();
            let stays = history.step(&inst, &mut out);
            changed |= !stays || out.len() != length;
            out.extend(stays.then_some(inst));
        }
        func[block].insts = out;
    }
    changed
}

/// Facts with how long ago they came about. Of two ages, the younger counts.
#[derive(Clone)]
pub struct Recent<T>(pub Vec<(T, u8)>);

impl<T: Copy + PartialEq> Recent<T> {
    pub fn include(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for &(fact, age) in &other.0 {
            match self.0.iter_mut().find(|known| known.0 == fact) {
                Some(known) if known.1 <= age => continue,
                Some(known) => known.1 = age,
                None => self.0.push((fact, age)),
            }
            changed = true;
        }
        changed
    }
}
