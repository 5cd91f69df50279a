//! A module. Cloning one copies pointers: a global or a body is copied when it is next written.

mod additions;
mod calls;
mod global;

use std::cell::{Cell, RefCell};
use std::ops::Index;
use std::rc::Rc;

use additions::Additions;
pub use additions::Patch;
use elsa::FrozenVec;
pub use global::*;

use crate::{
    AttrSet, Attributes, Body, Const, ConstData, Context, DataLayout, HashMap, Id, IdMap, IndexMap, Intrinsic, MdNode,
    Name, Origin, Symbol, Type,
};

/// The numbers that the input gave to what has no name, which the printer can keep. Each bound is above them all.
#[derive(Default)]
pub struct InputNumbers {
    pub(crate) groups: HashMap<AttrSet, u32>,
    pub(crate) group_bound: u64,
    pub(crate) nodes: crate::IdMap<MdNode, Option<u32>>,
    pub(crate) node_origins: crate::IdMap<MdNode, Origin>,
    pub(crate) node_bound: u64,
    pub(crate) global_bound: u32,
}

#[derive(Clone)]
pub struct Module {
    pub ctx: Rc<Context>,
    pub layout: Rc<DataLayout>,
    pub source_filename: Option<Symbol>,
    /// Empty if the input has none.
    pub triple: String,
    pub module_asm: Vec<Symbol>,
    pub comdats: Rc<IndexMap<Symbol, ComdatKind>>,
    pub named_metadata: Rc<IndexMap<Symbol, Vec<MdNode>>>,
    /// The order in which the input gave its globals, since one can be used before it is defined.
    pub input_order: Rc<Vec<GlobalId>>,
    pub input_numbers: Rc<InputNumbers>,
    /// Grows through `&self`, so that a function pass can declare what it calls.
    globals: FrozenVec<Rc<Global>>,
    /// Those of the input.
    by_name: RefCell<Rc<HashMap<Symbol, GlobalId>>>,
    additions: Additions,
    revision: Cell<u64>,
    definition_places: RefCell<Option<Rc<PlacesAtRevision>>>,
}

type PlacesAtRevision = (u64, IdMap<GlobalId, u32>);

impl Index<GlobalId> for Module {
    type Output = Global;

    #[inline]
    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }
}

impl Module {
    pub fn new(ctx: Rc<Context>) -> Self {
        Self {
            layout: Rc::new(DataLayout::unspecified(ctx.clone())),
            ctx,
            source_filename: None,
            triple: String::new(),
            module_asm: Vec::new(),
            comdats: Rc::default(),
            named_metadata: Rc::default(),
            input_order: Rc::default(),
            input_numbers: Rc::default(),
            globals: FrozenVec::new(),
            by_name: RefCell::default(),
            additions: Additions::default(),
            revision: Cell::new(0),
            definition_places: RefCell::default(),
        }
    }

    /// Grows whenever a global is added, written or removed.
    pub fn revision(&self) -> u64 {
        self.revision.get()
    }

    fn note_change(&self) {
        self.revision.set(self.revision.get() + 1);
    }

    /// In the order of the input, then in the order of their making.
    pub fn global_ids(&self) -> impl Iterator<Item = GlobalId> {
        self.input_order.iter().copied().chain(self.additions.present()).filter(|&id| !self[id].removed)
    }

    /// For the parser: in the order of their making, removed ones included.
    pub(crate) fn every_global_id(&self) -> impl Iterator<Item = GlobalId> + use<> {
        (0..self.globals.len()).map(GlobalId::new)
    }

    pub fn globals(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        self.global_ids().map(|id| (id, &self[id]))
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = GlobalId> {
        self.global_ids().filter(|&id| self[id].body().is_some())
    }

    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<GlobalId> {
        self.find_symbol(self.ctx.symbol(name))
    }

    fn find_symbol(&self, name: Symbol) -> Option<GlobalId> {
        let in_input = self.by_name.borrow().get(&name).copied();
        in_input.filter(|&id| !self[id].removed).or_else(|| self.find_addition(name))
    }

    /// The name without its `@`, for messages.
    pub fn name_of(&self, id: GlobalId) -> std::borrow::Cow<'_, str> {
        match self[id].name {
            Name::Text(name) => self.ctx.text(name),
            Name::Number(number) => number.to_string().into(),
            Name::None => "".into(),
        }
    }

    /// The line of the input that defines `node`.
    pub fn origin_of_node(&self, node: MdNode) -> Origin {
        self.input_numbers.node_origins[node]
    }

    /// The value of the entry of `llvm.module.flags` with this key.
    pub fn flag(&self, key: &str) -> Option<crate::Metadata> {
        let lists = self.named_metadata.iter().filter(|&(&name, _)| self.ctx.bytes(name) == b"llvm.module.flags");
        let mut flags = lists.flat_map(|(_, flags)| flags).map(|&flag| self.ctx.node(flag));
        flags.find(|flag| flag.item(1).and_then(|found| found.as_text(&self.ctx)) == Some(key.as_bytes()))?.item(2)
    }

    pub fn has_flag(&self, key: &str) -> bool {
        self.flag(key).is_some()
    }

    pub fn flag_number(&self, key: &str) -> Option<u64> {
        self.flag(key)?.as_int(&self.ctx)?.to_u64()
    }

    /// Tells each global what the module's flags and `llvm.used` say about it.
    pub(crate) fn mark_globals(&mut self) {
        let mut used = Vec::new();
        if let Some(list) = self.find("llvm.used").and_then(|list| self[list].variable()?.init) {
            self.ctx.visit_globals(list, &mut |id| used.push(id));
        }
        for id in used {
            self.global_mut(id).is_retained = true;
        }
        let interposes = self.flag_number("SemanticInterposition").is_some_and(|value| value != 0);
        for id in self.every_global_id().filter(|_| interposes) {
            self.global_mut(id).semantic_interposition = true;
        }
    }

    /// For the parser: adds a global, with a numbered suffix if its name is taken.
    pub(crate) fn add_input_global(&self, mut global: Global) -> GlobalId {
        let id = GlobalId::new(self.globals.len());
        if let Name::Text(base) = global.name {
            let mut name = base;
            for suffix in 1.. {
                if self.find_symbol(name).is_none() {
                    break;
                }
                name = self.ctx.symbol([self.ctx.bytes(base), format!(".{suffix}").as_bytes()].concat());
            }
            Rc::make_mut(&mut self.by_name.borrow_mut()).insert(name, id);
            global.name = Name::Text(name);
        }
        self.note_change();
        self.globals.push(Rc::new(global));
        id
    }

    /// Counts as a change, so look before you ask for it.
    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        self.note_change();
        let global = Rc::make_mut(&mut self.globals.as_mut()[id.index()]);
        global.revision += 1;
        global
    }

    /// Whether another copy of the module has this global, and just as it is here.
    pub fn agrees_with(&self, other: &Self, id: GlobalId) -> bool {
        other.globals.get(id.index()).is_some_and(|theirs| std::ptr::eq(theirs, &self[id]) || *theirs == self[id])
    }

    /// A number for each defined function that, unlike its id, is the same once printed and read back. Those that may
    /// be dropped are counted last, so that dropping them leaves the others' numbers alone.
    pub fn place_of_definition(&self, id: GlobalId) -> u32 {
        let mut known = self.definition_places.borrow_mut();
        if known.as_ref().is_none_or(|known| known.0 != self.revision()) {
            let mut places = IdMap::default();
            let (discardable, kept): (Vec<_>, Vec<_>) =
                self.definitions().partition(|&id| self[id].linkage.is_discardable());
            kept.into_iter().chain(discardable).zip(0..).for_each(|(id, place)| places[id] = place);
            *known = Some(Rc::new((self.revision(), places)));
        }
        known.as_ref().map_or(0, |known| known.1[id])
    }

    /// Each global that the body or the value of `id` names, as often as it does.
    pub fn visit_references(&self, id: GlobalId, visit: &mut dyn FnMut(GlobalId)) {
        let global = &self[id];
        for constant in global.constants() {
            self.ctx.visit_globals(constant, visit);
        }
        if let Some(body) = global.body() {
            body.outline().references.iter().for_each(|reference| visit(reference.global));
        }
    }

    /// Nothing may refer to it any more, except metadata.
    pub fn remove_global(&mut self, id: GlobalId) {
        let global = self.global_mut(id);
        global.removed = true;
        if let Some(function) = global.function_mut() {
            function.body = None;
        }
    }

    /// The global as a pointer.
    pub fn address_of(&self, id: GlobalId) -> Const {
        self.ctx.intern_const(self.ctx.ptr_type(self[id].address_space), ConstData::Global(id))
    }

    /// Panics if `id` is no function.
    pub fn function(&self, id: GlobalId) -> &Function {
        self[id].function().expect("a function")
    }

    /// Panics if `id` is no defined function.
    pub fn body(&self, id: GlobalId) -> &Body {
        self[id].body().expect("a defined function")
    }

    /// Lets `edit` change a body while it reads the rest of the module, in which that body is empty meanwhile.
    pub fn edit_body<R>(&mut self, id: GlobalId, edit: impl FnOnce(&mut Body, &Self) -> R) -> R {
        let empty = Rc::new(Body::new(self.ctx.clone(), &[]));
        let mut body = std::mem::replace(self.body_slot(id), empty);
        let before = body.revision();
        let result = edit(Rc::make_mut(&mut body), self);
        if body.revision() != before {
            self.global_mut(id);
        }
        *self.body_slot(id) = body;
        result
    }

    /// Frees the room of a body's erased instructions, if that is much. Tables that hold its ids are void afterwards.
    pub fn compact_body(&mut self, id: GlobalId) {
        if self[id].body().is_some_and(Body::is_sparse) {
            Rc::make_mut(self.body_slot(id)).compact();
        }
    }

    fn body_slot(&mut self, id: GlobalId) -> &mut Rc<Body> {
        let global = Rc::make_mut(&mut self.globals.as_mut()[id.index()]);
        global.function_mut().and_then(|function| function.body.as_mut()).expect("a defined function")
    }

    /// Finds or declares a function. `None` if the name belongs to something with another type.
    pub fn declare_function(&self, name: &str, signature: Type, attrs: Attributes) -> Option<GlobalId> {
        if let Some(id) = self.find(name) {
            self.note_request(id);
            return (self[id].function().is_some() && self[id].value_type == signature).then_some(id);
        }
        let function = Function { attrs, intrinsic: Intrinsic::of_function(name.as_bytes()), ..Function::default() };
        let mut global = Global::new(Name::Text(self.ctx.symbol(name)), signature, GlobalKind::Function(function));
        global.address_space = self.layout.program_space;
        Some(self.add_global(global))
    }

    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, ret: Type, params: &[Type]) -> GlobalId {
        let attrs = intrinsic.attributes(params.len()).expect("a known intrinsic");
        let name = intrinsic.full_name(&self.ctx, ret, params);
        self.declare_function(&name, self.ctx.function_type(ret, params, false), attrs)
            .expect("the verifier checks the signatures of known intrinsics")
    }
}
