//! Goes through all that a module asks for, and names what is on no list.

use std::cmp::Ordering;

use passlens_ir::{
    AttrSet, AttrValue, Attributes, Diagnostic, Global, GlobalId, HashSet, IndexMap, InstData, MdNode, Metadata,
    Module, Origin, Symbol,
};

use super::shared::{CONSEQUENCES, DEMANDING_METADATA, SUPPORT, of_format};
use super::{Accepted, Support, notice};
use crate::Target;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    FunctionAttribute,
    ParameterAttribute,
    VariableAttribute,
    ModuleFlag,
    Metadata,
    Bundle,
}

impl Kind {
    fn list(self, support: &Support) -> &Accepted {
        match self {
            Self::FunctionAttribute => &support.function_attributes,
            Self::ParameterAttribute => &support.parameter_attributes,
            Self::VariableAttribute => &support.variable_attributes,
            Self::ModuleFlag => &support.module_flags,
            Self::Metadata => &support.metadata,
            Self::Bundle => &support.bundles,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::FunctionAttribute | Self::ParameterAttribute | Self::VariableAttribute => "attribute",
            Self::ModuleFlag => "module flag",
            Self::Metadata => "metadata",
            Self::Bundle => "operand bundle",
        }
    }
}

/// A module that is full of made-up attributes gets no more notices than this.
const MOST_NOTICES: usize = 50;

struct Audit<'a> {
    module: &'a Module,
    /// That of the function that is being looked at.
    target: &'a dyn Target,
    /// Where the request that is being looked at stands.
    owner: Option<GlobalId>,
    origin: Origin,
    seen: HashSet<(Kind, AttrSet)>,
    /// The kinds that instructions have had, and that ask for nothing.
    plain_metadata: passlens_ir::IdSet<Symbol>,
    /// By what they name.
    notices: IndexMap<String, Diagnostic>,
}

/// One notice for each request that neither shared code nor the target accepts, at the first line that makes it.
/// `cleared` is an earlier version of the module that got none, so that what is unchanged need not be read again.
pub fn audit<'a>(
    module: &'a Module,
    cleared: Option<&Module>,
    usual: &'a dyn Target,
    target_for: &dyn Fn(GlobalId) -> &'a dyn Target,
) -> Vec<Diagnostic> {
    let (seen, plain_metadata, notices) = Default::default();
    let mut audit = Audit { module, target: usual, owner: None, origin: Origin::NONE, seen, plain_metadata, notices };
    for (id, global) in module.globals().filter(|&(id, _)| !cleared.is_some_and(|old| module.agrees_with(old, id))) {
        (audit.owner, audit.target) = (Some(id), if global.body().is_some() { target_for(id) } else { usual });
        audit.global(id, global);
    }
    audit.owner = None;
    for (&name, nodes) in module.named_metadata.iter() {
        audit.origin = nodes.first().map_or(Origin::NONE, |&node| module.origin_of_node(node));
        let name = module.ctx.text(name);
        audit.request(Kind::Metadata, &name, if nodes.is_empty() { "" } else { "some" }, || format!("!{name}"));
        if name == "llvm.module.flags" {
            nodes.iter().for_each(|&flag| audit.module_flag(flag));
        }
    }
    audit.notices.into_values().collect()
}

impl Audit<'_> {
    fn request(&mut self, kind: Kind, name: &str, value: &str, written: impl FnOnce() -> String) {
        // The lists have spaces between their names, so they spell a space within one as a question mark.
        let name = name.replace(' ', "?");
        let own = self.target.support();
        let format = of_format(self.target.printer().syntax().format);
        let is_listed = [&SUPPORT, own, format].iter().any(|support| kind.list(support).allows(&name, value));
        if !is_listed || own.exceptions.allows(&name, value) {
            self.report(kind.noun(), &name, &written());
        }
    }

    fn report(&mut self, noun: &str, name: &str, written: &str) {
        let consequence = CONSEQUENCES.iter().find(|(names, _)| names.has(name));
        let consequence = consequence.map_or("whatever it asks for is not done", |&(_, consequence)| consequence);
        // A backquote would end the quotation, so it is spelt as IR can spell it.
        self.say(format!("the {noun} `{}`", written.replace('`', "\\60")), consequence);
    }

    fn say(&mut self, subject: String, consequence: &str) {
        let place = self.owner.map(|id| format!(", first in `@{}`", self.module.name_of(id))).unwrap_or_default();
        let message = match self.notices.len().cmp(&MOST_NOTICES) {
            Ordering::Less => format!("passlens does not honour {subject}{place}: {consequence}"),
            Ordering::Equal => "there are more settings that passlens does not honour".into(),
            Ordering::Greater => return,
        };
        self.notices.entry(subject).or_insert(notice(message).at_origin(&self.module.ctx, self.origin));
    }

    fn global(&mut self, id: GlobalId, global: &Global) {
        let (module, ctx) = (self.module, &self.module.ctx);
        self.origin = global.origin;
        if let Some(partition) = global.partition {
            self.report("property", "partition", &format!("partition \"{}\"", ctx.text(partition)));
        }
        for (kind, _) in global.metadata.iter() {
            self.attachment(kind);
        }
        if let Some(variable) = global.variable() {
            self.set(Kind::VariableAttribute, &variable.attrs);
            for word in variable.sanitizer.iter().map(|&word| ctx.text(word)) {
                self.request(Kind::VariableAttribute, &word, "", || word.to_string());
            }
            if let Some(model) = variable.code_model.filter(|&model| ctx.bytes(model) != b"small") {
                self.report("property", "code_model", &format!("code_model \"{}\"", ctx.text(model)));
            }
        }
        let Some(function) = global.function() else { return };
        self.attributes(&function.attrs);
        if let Some(collector) = function.gc {
            self.report("property", "gc", &format!("gc \"{}\"", ctx.text(collector)));
        }
        if let Some(body) = module[id].body() {
            for inst in body.all_insts().map(|inst| &body[inst]) {
                self.instruction(inst);
                if let Some((feature, consequence)) = self.target.unused_feature(module, body, inst) {
                    self.say(format!("the feature `+{feature}`"), consequence);
                }
            }
        }
    }

    fn attachment(&mut self, kind: Symbol) {
        let name = self.module.ctx.text(kind);
        self.request(Kind::Metadata, &name, "some", || format!("!{name}"));
    }

    fn instruction(&mut self, inst: &InstData) {
        let ctx = &self.module.ctx;
        self.origin = inst.origin;
        for (kind, _) in inst.metadata.iter() {
            if self.plain_metadata.contains(kind) {
                continue;
            }
            if DEMANDING_METADATA.has(&ctx.text(kind)) {
                self.attachment(kind);
            } else {
                self.plain_metadata.insert(kind);
            }
        }
        let Some(call) = inst.call() else { return };
        self.attributes(&call.attrs);
        // The bundles of `llvm.assume` are promises.
        for &(tag, _) in call.bundles.iter().filter(|_| !inst.intrinsic().is_some_and(|known| known.is_hint())) {
            let tag = ctx.text(tag);
            self.request(Kind::Bundle, &tag, "", || format!("\"{tag}\""));
        }
    }

    fn attributes(&mut self, attrs: &Attributes) {
        self.set(Kind::FunctionAttribute, &attrs.function);
        attrs.params.iter().chain([&attrs.ret]).for_each(|set| self.set(Kind::ParameterAttribute, set));
    }

    fn set(&mut self, kind: Kind, set: &AttrSet) {
        if set.is_empty() || !self.seen.insert((kind, set.clone())) {
            return;
        }
        let ctx = &self.module.ctx;
        for (attr, value) in set.iter() {
            let (name, number) =
                (attr.name(), if let AttrValue::Int(int) = value { int.to_string() } else { "".into() });
            self.request(kind, name, &number, || {
                if number.is_empty() { name.into() } else { format!("{name}({number})") }
            });
        }
        for &(key, value) in set.strings() {
            let (key, value) = (ctx.text(key), ctx.text(value));
            if key == "tune-cpu" && set.string(ctx, "target-cpu") == Some(value.as_bytes()) {
                continue;
            }
            let written = || if value.is_empty() { format!("\"{key}\"") } else { format!("\"{key}\"=\"{value}\"") };
            self.request(kind, &key, &value, written);
        }
    }

    fn module_flag(&mut self, flag: MdNode) {
        let (ctx, node) = (&self.module.ctx, self.module.ctx.node(flag));
        let text = |item: Option<Metadata>| match item {
            Some(item) if let Some(int) = item.as_int(ctx) => int.low_u64().to_string(),
            _ => String::from_utf8_lossy(item.and_then(|item| item.as_text(ctx)).unwrap_or_default()).into_owned(),
        };
        let (key, value) = (text(node.item(1)), text(node.item(2)));
        self.origin = self.module.origin_of_node(flag);
        self.request(Kind::ModuleFlag, &key, &value, || format!("\"{key}\""));
    }
}
