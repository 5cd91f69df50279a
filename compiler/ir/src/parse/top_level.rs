//! The module as a whole: its entities in any order, then what can only be settled at the end.

use std::rc::Rc;

use super::lexer::{Kind, Token};
use super::{Parser, Result};
use crate::{Align, Attr, AttrSet, DataLayout, GlobalId, GlobalKind, IdSet, IndexSet, InputNumbers, Name, Order};

impl Parser<'_> {
    pub(super) fn read_module(&mut self) -> Result<()> {
        let mut type_names = Vec::new();
        let mut entities = 0;
        while self.token.kind != Kind::End {
            let shapes_bodies = matches!(self.token.kind, Kind::Global | Kind::Local) || self.word == "target";
            self.has_usual_order &= !shapes_bodies || self.definitions.is_empty();
            if self.entity(&mut type_names)? {
                entities += 1;
            } else {
                self.skip_chatter()?;
            }
        }
        self.check_type_depths(&type_names)?;
        self.report_oddities(entities)?;
        let missing_groups = self.apply_groups();
        self.assume_missing(&missing_groups)?;
        self.upgrade_intrinsics()?;
        self.expand_retired_expressions();
        self.upgrade_constructor_lists();
        self.report_no_functions(entities);
        self.assemble();
        self.module.mark_globals();
        Ok(())
    }

    /// Returns false if none starts here.
    fn entity(&mut self, type_names: &mut Vec<Token>) -> Result<bool> {
        match self.token.kind {
            Kind::Global => self.global_definition()?,
            Kind::Comdat if self.slice(self.token).len() > 1 => self.comdat_definition()?,
            Kind::Punct(b'!') => self.node_definition()?,
            Kind::MetadataName => self.named_metadata()?,
            Kind::Punct(b'^') => self.skip_summary()?,
            Kind::Local => {
                let name = self.advance();
                self.expect(b'=')?;
                if !self.eat_word("type") {
                    return self.outside_function(name);
                }
                self.type_definition(name)?;
                type_names.push(name);
            }
            _ => return self.keyword_entity(),
        }
        Ok(true)
    }

    fn keyword_entity(&mut self) -> Result<bool> {
        let word = self.word;
        match word {
            "define" | "declare" => self.function()?,
            "uselistorder" | "uselistorder_bb" => self.use_list_order()?,
            _ if self.eat_word("attributes") => self.group_definition()?,
            _ if self.eat_word("target") => self.target()?,
            _ if self.eat_word("source_filename") => {
                self.expect(b'=')?;
                self.module.source_filename = Some(self.string()?);
            }
            _ if self.eat_word("module") => {
                self.expect_word("asm")?;
                let text = self.string()?;
                self.module.module_asm.push(text);
            }
            _ if self.eat_word("deplibs") => {
                self.expect(b'=')?;
                self.expect(b'[')?;
                self.list(b']', Self::string)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn target(&mut self) -> Result<()> {
        let is_triple = self.eat_word("triple");
        if !is_triple && !self.eat_word("datalayout") {
            return self.expected("`triple` or `datalayout`");
        }
        self.expect(b'=')?;
        let text = String::from_utf8_lossy(&self.string_bytes()?).into_owned();
        if is_triple {
            self.module.triple = text;
        } else {
            let layout = DataLayout::parse(self.module.ctx.clone(), &text);
            self.module.layout = Rc::new(layout.map_err(|message| self.error(self.previous, message))?);
        }
        self.assume_layout();
        Ok(())
    }

    /// `^0 = kind: (…)`, which only a linker reads.
    fn skip_summary(&mut self) -> Result<()> {
        self.advance();
        self.number::<u32>()?;
        self.expect(b'=')?;
        self.expect_kind(Kind::Label, "the kind of a summary entry")?;
        let mut open = 0u32;
        loop {
            match self.advance().kind {
                Kind::Punct(b'(') => open += 1,
                Kind::Punct(b')') => open = open.saturating_sub(1),
                Kind::End => return self.expected("`)`"),
                _ => {}
            }
            if open == 0 {
                return Ok(());
            }
        }
    }

    /// The order of uses means nothing here, so the directive is checked and dropped.
    pub(super) fn use_list_order(&mut self) -> Result<()> {
        let start = self.advance();
        if self.slice(start) == "uselistorder_bb" {
            let function = self.global_use(None)?;
            self.expect(b',')?;
            let label = self.expect_kind(Kind::Local, "a block")?;
            self.finished_block(function, label)?;
        } else if self.word == "label" {
            self.label()?;
        } else {
            let value = self.typed_value()?;
            if self.ctx.as_global(value).is_some_and(|id| self.is_awaited(id)) {
                return self.fail(self.previous, format!("{} is not defined", self.quote(self.previous)));
            }
        }
        self.expect(b',')?;
        self.expect(b'{')?;
        let mut indices = self.list(b'}', Self::number::<usize>)?;
        let changes_nothing = indices.is_sorted();
        indices.order();
        if changes_nothing || !indices.iter().copied().eq(0..indices.len()) {
            return self.fail(start, "a use-list order must rearrange the numbers from 0 up");
        }
        Ok(())
    }

    /// Returns the groups that are used and not defined.
    pub(super) fn apply_groups(&mut self) -> IndexSet<u32> {
        let mut missing = IndexSet::default();
        let mut apply = |set: &mut AttrSet, number: u32| match self.groups.get(&number) {
            Some(group) => set.merge(self.ctx, group),
            None => _ = missing.insert(number),
        };
        for &(id, number) in &self.group_uses {
            let global = self.module.global_mut(id);
            match &mut global.kind {
                GlobalKind::Variable(variable) => apply(&mut variable.attrs, number),
                GlobalKind::Function(function) => {
                    apply(&mut function.attrs.function, number);
                    global.align = take_alignment(&mut function.attrs.function).or(global.align);
                }
                _ => {}
            }
        }
        for definition in self.definitions.values_mut() {
            for &(inst, number) in &definition.group_uses {
                if let Some(call) = definition.body.inst_mut(inst).call_mut() {
                    apply(&mut call.attrs.function, number);
                }
            }
        }
        missing
    }

    fn assemble(&mut self) {
        for (id, definition) in std::mem::take(&mut self.definitions) {
            if let Some(function) = self.module.global_mut(id).function_mut() {
                function.body = Some(Rc::new(definition.body));
            }
        }
        let mut order = std::mem::take(&mut self.global_order);
        let listed: IdSet<GlobalId> = order.iter().copied().collect();
        self.implied = self.module.every_global_id().filter(|&id| !listed.contains(id)).collect();
        order.extend(self.implied.iter());
        self.module.input_order = Rc::new(order);
        let mut nodes = crate::IdMap::default();
        self.nodes.iter().for_each(|(&number, entry)| nodes[entry.id] = Some(number));
        let bound = |name: &Name| if let Name::Number(number) = name { number + 1 } else { 0 };
        self.module.input_numbers = Rc::new(InputNumbers {
            groups: self.groups.iter().rev().map(|(&number, set)| (set.clone(), number)).collect(),
            group_bound: self.groups.keys().map(|&number| u64::from(number) + 1).max().unwrap_or(0),
            nodes,
            node_origins: std::mem::take(&mut self.node_origins),
            node_bound: self.nodes.keys().map(|&number| u64::from(number) + 1).max().unwrap_or(0),
            global_bound: self.globals.keys().map(bound).max().unwrap_or(0),
        });
    }
}

/// A function's alignment may be written among its attributes.
pub(super) fn take_alignment(attrs: &mut AttrSet) -> Option<Align> {
    let align = attrs.align();
    attrs.remove(Attr::Align);
    align
}
