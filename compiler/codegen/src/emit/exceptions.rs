//! The table that C++'s and Rust's personality routines read: for each call, where to land and what is caught there.
//!
//! The format is the Itanium ABI's language-specific data area. A call that the table does not cover terminates the
//! program, so the stretches between calls with a landing pad get entries too.

use passlens_ir::{GlobalId, IndexMap};

use super::Writer;
use super::sections::Section;
use super::writer::quoted_if_needed;
use crate::mir::{BlockId, Clause, Inst, MachineFunction};

/// Pointer encodings: a signed 32-bit distance, to the thing itself or to a pointer to it.
const RELATIVE: u8 = 0x1b;
const INDIRECT_RELATIVE: u8 = 0x9b;
/// A distance as wide as a pointer.
const WIDE_RELATIVE: u8 = 0x10;
const OMITTED: u8 = 0xff;
const ULEB128: u8 = 0x01;

/// A call with a landing pad, or a call that follows one and has none.
pub(super) struct CallSite {
    pad: Option<BlockId>,
}

impl Writer<'_> {
    pub(super) fn personality(&self, function: GlobalId) -> Option<GlobalId> {
        let mut found = None;
        self.module
            .ctx
            .visit_globals(self.module.function(function).personality?, &mut |routine| found = Some(routine));
        found
    }

    pub(super) fn needs_exception_table(&self, func: &MachineFunction) -> bool {
        self.personality(func.global).is_some() && func.insts().any(|inst| inst.landing_pad().is_some())
    }

    pub(super) fn personality_pointer_name(&self, routine: GlobalId) -> Vec<u8> {
        [b"DW.ref.", &self.raw_name(routine)[..]].concat()
    }

    pub(super) fn pointer_to(&mut self, global: GlobalId, label: &str) {
        let size = self.module.layout.pointer_bits(0) / 8;
        self.align(size.trailing_zeros());
        writeln!(self, "{label}:");
        self.integer(size.into(), &self.name(global));
    }

    pub(super) fn name_exception_table(&mut self, func: &MachineFunction) {
        let Some(routine) = self.personality(func.global) else { return };
        let [begin, table] = ["func_begin", "exception"].map(|kind| self.function_label(kind));
        if self.syntax.has_handler_data {
            let routine = self.name(routine);
            return writeln!(self, "{begin}:\n\t.personality {routine}");
        }
        let (pointer, encoding) = match self.syntax.distance_to_pointer {
            Some(_) => (self.name(routine), WIDE_RELATIVE),
            None => (quoted_if_needed(&self.personality_pointer_name(routine)), RELATIVE),
        };
        writeln!(self, "{begin}:\n\t.cfi_personality {INDIRECT_RELATIVE}, {pointer}\n\t.cfi_lsda {encoding}, {table}");
    }

    /// Notes a call. For one with a landing pad, writes the label before it and returns the label to go after it.
    pub(super) fn call_site(&mut self, inst: &Inst, sites: &mut Vec<CallSite>) -> Option<String> {
        let Some(pad) = inst.landing_pad() else {
            let may_unwind = inst.is_call() || inst.is(crate::mir::Generic::InlineAsm);
            if may_unwind && sites.last().is_none_or(|last| last.pad.is_some()) {
                sites.push(CallSite { pad: None });
            }
            return None;
        };
        let number = sites.len() as u32;
        sites.push(CallSite { pad: Some(pad) });
        let start = self.local_label("try", number);
        writeln!(self, "{start}:");
        Some(self.local_label("tried", number))
    }

    #[inline(never)] // Loads on first use.
    pub(super) fn exception_table(&mut self, func: &MachineFunction, sites: &[CallSite]) {
        if self.syntax.has_handler_data {
            self.push("\t.handlerdata\n");
        } else {
            self.section_beside(Section::Exceptions, Some(func.global));
        }
        self.call_site_table(func, sites);
    }

    pub(super) fn call_site_table(&mut self, func: &MachineFunction, sites: &[CallSite]) {
        let [begin, table, header, types, sites_start, sites_end] =
            ["func_begin", "exception", "header", "types", "sites", "sites_end"].map(|kind| self.function_label(kind));
        let mut actions = Actions::default();
        let first_actions: Vec<_> =
            sites.iter().map(|site| site.pad.map_or(0, |pad| actions.add(&func[pad].clauses))).collect();
        writeln!(self, "\t.p2align 2\n{table}:\n\t.byte {OMITTED}");
        if actions.records.is_empty() {
            writeln!(self, "\t.byte {OMITTED}");
        } else {
            writeln!(self, "\t.byte {INDIRECT_RELATIVE}\n\t.uleb128 {types}-{header}\n{header}:");
        }
        writeln!(self, "\t.byte {ULEB128}\n\t.uleb128 {sites_end}-{sites_start}\n{sites_start}:");
        for (index, site) in sites.iter().enumerate() {
            let label = |kind, index: usize| self.local_label(kind, index as u32);
            let (start, end) = match site.pad {
                Some(_) => (label("try", index), label("tried", index)),
                None => (
                    if index == 0 { begin.clone() } else { label("tried", index - 1) },
                    if index + 1 == sites.len() { self.function_label("func_end") } else { label("try", index + 1) },
                ),
            };
            let pad = site.pad.map_or("0".into(), |pad| format!("{}-{begin}", self.block_label(pad)));
            writeln!(self, "\t.uleb128 {start}-{begin}, {end}-{start}, {pad}, {}", first_actions[index]);
        }
        writeln!(self, "{sites_end}:");
        if !actions.records.is_empty() {
            self.caught_types(func, &actions);
        }
    }

    /// EHABI leaves it to a relocation how a type is reached, and has filters list types rather than their ids.
    fn relocated_types(&mut self, func: &MachineFunction, actions: &Actions) {
        let entry = |out: &mut Self, descriptor: Option<GlobalId>| {
            out.integer(4, &descriptor.map_or("0".into(), |descriptor| out.name(descriptor) + "(target2)"));
        };
        func.caught_types.iter().rev().for_each(|&descriptor| entry(self, descriptor));
        let types = self.function_label("types");
        writeln!(self, "{types}:");
        for &id in &actions.filters {
            entry(self, id.checked_sub(1).and_then(|index| func.caught_types[index as usize]));
        }
    }

    fn caught_types(&mut self, func: &MachineFunction, actions: &Actions) {
        for &(selector, next) in &actions.records {
            writeln!(self, "\t.sleb128 {selector}, {next}");
        }
        self.align(2);
        if self.syntax.has_handler_data {
            return self.relocated_types(func, actions);
        }
        for (index, descriptor) in func.caught_types.iter().enumerate().rev() {
            let distance = |descriptor| match self.syntax.distance_to_pointer {
                Some(suffix) => self.name(descriptor) + suffix,
                None => self.local_label("type", index as u32) + "-.",
            };
            self.integer(4, &descriptor.map_or("0".into(), distance));
        }
        let types = self.function_label("types");
        writeln!(self, "{types}:");
        actions.filters.iter().for_each(|id| writeln!(self, "\t.uleb128 {id}"));
        for (index, descriptor) in (0..).zip(&func.caught_types) {
            if let Some(descriptor) = descriptor.filter(|_| self.syntax.distance_to_pointer.is_none()) {
                self.section_beside(Section::Relocated, Some(func.global));
                self.pointer_to(descriptor, &self.local_label("type", index));
            }
        }
    }
}

/// Lists of what to test an exception against. Each record is a selector and the distance to the next record.
#[derive(Default)]
struct Actions {
    records: Vec<(i64, i64)>,
    size: i64,
    starts: IndexMap<Vec<Clause>, i64>,
    /// Lists of type ids, each ended by 0.
    filters: Vec<u32>,
}

impl Actions {
    /// Returns one more than the offset of the list for `clauses`, or 0 if the pad only cleans up.
    fn add(&mut self, clauses: &[Clause]) -> i64 {
        if clauses.iter().all(|clause| *clause == Clause::Cleanup) {
            return 0;
        }
        if let Some(&start) = self.starts.get(clauses) {
            return start;
        }
        let start = self.size + 1;
        let mut selectors: Vec<i64> = clauses.iter().filter_map(|clause| self.selector(clause)).collect();
        selectors.extend(clauses.contains(&Clause::Cleanup).then_some(0));
        for (index, &selector) in selectors.iter().enumerate() {
            self.records.push((selector, i64::from(index + 1 < selectors.len())));
            self.size += leb128_size(65 - (selector ^ selector >> 63).leading_zeros()) + 1;
        }
        self.starts.insert(clauses.to_vec(), start);
        start
    }

    fn selector(&mut self, clause: &Clause) -> Option<i64> {
        match clause {
            Clause::Catch(id) => Some((*id).into()),
            Clause::Cleanup => None,
            Clause::Filter(ids) => {
                let offset: i64 = self.filters.iter().map(|id| leb128_size(32 - id.leading_zeros())).sum();
                self.filters.extend(ids.iter().chain(&[0]));
                Some(-1 - offset)
            }
        }
    }
}

fn leb128_size(bits: u32) -> i64 {
    bits.div_ceil(7).max(1).into()
}
