//! A module and its globals. Cloning one copies pointers: a global or a body is copied when it is next written.

use std::cell::{Cell, RefCell};
use std::ops::Index;
use std::rc::Rc;

use elsa::FrozenVec;

use crate::{
    Align, Attachments, Attr, AttrSet, AttrValue, Attributes, Body, CallConv, Const, ConstData, Context, DataLayout,
    HashMap, Id, IdMap, IndexMap, InstData, Intrinsic, MdNode, MemoryEffects, MemoryKind, ModRef, Name, Origin, Symbol,
    Type, Value, define_id,
};

define_id! {
    /// A function, variable, alias or ifunc. Ids are never reused.
    pub struct GlobalId;
}

crate::keywords! {
    #[derive(Default)]
    pub enum Linkage {
        #[default]
        External = "external",
        Private = "private", Internal = "internal", AvailableExternally = "available_externally",
        LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr",
        Common = "common", Appending = "appending", ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// No other module can name it.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// May be dropped when this module does not use it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::AvailableExternally | Self::LinkOnce | Self::LinkOnceOdr)
    }

    /// The linker may pick a definition that does something else entirely.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

crate::keywords! {
    #[derive(Default)]
    pub enum Visibility { #[default] Default = "default", Hidden = "hidden", Protected = "protected", }
}
crate::keywords! {
    pub enum DllStorage { Import = "dllimport", Export = "dllexport", }
}
crate::keywords! {
    pub enum UnnamedAddr { Local = "local_unnamed_addr", Global = "unnamed_addr", }
}
crate::keywords! {
    pub enum TlsModel {
        GeneralDynamic = "", LocalDynamic = "localdynamic", InitialExec = "initialexec", LocalExec = "localexec",
    }
}
crate::keywords! {
    pub enum ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Unique in the module, and fixed once the global has been added.
    pub name: Name,
    /// A function's signature, or the type of what is stored.
    pub value_type: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dll_storage: Option<DllStorage>,
    pub dso_local: bool,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub thread_local: Option<TlsModel>,
    pub section: Option<Symbol>,
    pub partition: Option<Symbol>,
    pub comdat: Option<Symbol>,
    pub align: Option<Align>,
    pub metadata: Attachments,
    pub origin: Origin,
    pub kind: GlobalKind,
    /// The module has the flag `SemanticInterposition`.
    semantic_interposition: bool,
    /// `llvm.used` lists it, so the linker must keep it though nothing refers to it.
    pub is_retained: bool,
    removed: bool,
    revision: u64,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Function(Function),
    Variable(Variable),
    Alias(Const),
    IFunc(Const),
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub conv: CallConv,
    pub attrs: Attributes,
    /// What the input said of an intrinsic that we do not know. It is printed back, and not believed.
    pub claimed_attrs: Option<Rc<Attributes>>,
    pub gc: Option<Symbol>,
    pub prefix: Option<Const>,
    pub prologue: Option<Const>,
    pub personality: Option<Const>,
    pub intrinsic: Option<Intrinsic>,
    pub body: Option<Rc<Body>>,
    /// The line of the input that holds its closing brace, or 0.
    pub last_line: u32,
}

impl Function {
    pub(crate) fn printed_attrs(&self) -> &Attributes {
        self.claimed_attrs.as_deref().unwrap_or(&self.attrs)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub constant: bool,
    pub init: Option<Const>,
    pub externally_initialized: bool,
    pub code_model: Option<Symbol>,
    /// Words such as `no_sanitize_address`.
    pub sanitizer: Vec<Symbol>,
    pub attrs: AttrSet,
}

impl Global {
    pub fn new(name: Name, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: None,
            dso_local: false,
            unnamed_addr: None,
            thread_local: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            metadata: Attachments::default(),
            origin: Origin::NONE,
            kind,
            semantic_interposition: false,
            is_retained: false,
            removed: false,
            revision: 0,
        }
    }

    pub fn function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub fn function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    pub fn variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    pub fn variable_mut(&mut self) -> Option<&mut Variable> {
        if let GlobalKind::Variable(variable) = &mut self.kind { Some(variable) } else { None }
    }

    pub fn body(&self) -> Option<&Body> {
        self.function()?.body.as_deref()
    }

    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(function) => function.body.is_none(),
            GlobalKind::Variable(variable) => variable.init.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Resolves within the program or library that this module is linked into.
    pub fn is_dso_local(&self) -> bool {
        let hidden = self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak;
        self.dso_local || self.linkage.is_local() || hidden
    }

    /// The linker or the loader may pick a definition that does something else entirely.
    pub fn is_interposable(&self) -> bool {
        self.linkage.is_interposable() || self.semantic_interposition && !self.is_dso_local()
    }

    /// The definition here is the one that runs, so what we deduce from it holds for callers.
    pub fn is_exact(&self) -> bool {
        (self.linkage.is_local() || self.linkage == Linkage::External) && !self.is_interposable()
    }

    /// The value of a variable when the program starts, if nothing outside the module can change that.
    pub fn definitive_init(&self) -> Option<Const> {
        let variable = self.variable()?;
        let replaceable = self.is_interposable() || self.linkage == Linkage::Appending;
        variable.init.filter(|_| !replaceable && !variable.externally_initialized)
    }

    /// The constants that it holds outside its body.
    pub fn constants(&self) -> impl Iterator<Item = Const> + use<> {
        let constants = match &self.kind {
            GlobalKind::Function(function) => [function.prefix, function.prologue, function.personality],
            GlobalKind::Variable(variable) => [variable.init, None, None],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
        };
        constants.into_iter().flatten()
    }

    pub fn is_removed(&self) -> bool {
        self.removed
    }

    /// The module's revision when this global, or its body, was last written.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}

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
    by_name: RefCell<Rc<HashMap<Symbol, GlobalId>>>,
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
            revision: Cell::new(0),
            definition_places: RefCell::default(),
        }
    }

    /// Grows whenever a global is added, written or removed.
    pub fn revision(&self) -> u64 {
        self.revision.get()
    }

    fn next_revision(&self) -> u64 {
        self.revision.set(self.revision.get() + 1);
        self.revision.get()
    }

    /// In the order of the input, then in the order of their making.
    pub fn global_ids(&self) -> impl Iterator<Item = GlobalId> {
        let added = (self.input_order.len()..self.globals.len()).map(GlobalId::new);
        self.input_order.iter().copied().chain(added).filter(|&id| !self[id].removed)
    }

    /// In the order of their making, removed ones included.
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
        self.by_name.borrow().get(&self.ctx.symbol(name)).copied()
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

    /// Adds a global, with a numbered suffix if its name is taken.
    pub fn add_global(&self, mut global: Global) -> GlobalId {
        let id = GlobalId::new(self.globals.len());
        if let Name::Text(base) = global.name {
            let mut names = self.by_name.borrow_mut();
            let mut name = base;
            for suffix in 1.. {
                if !names.contains_key(&name) {
                    break;
                }
                name = self.ctx.symbol([self.ctx.bytes(base), format!(".{suffix}").as_bytes()].concat());
            }
            Rc::make_mut(&mut names).insert(name, id);
            global.name = Name::Text(name);
        }
        global.revision = self.next_revision();
        self.globals.push(Rc::new(global));
        id
    }

    /// Counts as a change, so look before you ask for it.
    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        let revision = self.next_revision();
        let global = Rc::make_mut(&mut self.globals.as_mut()[id.index()]);
        global.revision = revision;
        global
    }

    /// How many functions are defined before this one. Unlike its id, that is the same once printed and read back.
    pub fn place_of_definition(&self, id: GlobalId) -> u32 {
        let mut known = self.definition_places.borrow_mut();
        if known.as_ref().is_none_or(|known| known.0 != self.revision()) {
            let mut places = IdMap::default();
            self.definitions().zip(0..).for_each(|(id, place)| places[id] = place);
            *known = Some(Rc::new((self.revision(), places)));
        }
        known.as_ref().map_or(0, |known| known.1[id])
    }

    /// Each global that the body or the value of `id` names, as often as it does.
    pub fn visit_references(&self, id: GlobalId, visit: &mut dyn FnMut(GlobalId)) {
        let global = &self[id];
        let operands =
            global.body().into_iter().flat_map(|body| body.all_insts().flat_map(|inst| body[inst].operands()));
        for constant in global.constants().chain(operands.filter_map(|operand| operand.as_const())) {
            self.ctx.visit_globals(constant, visit);
        }
    }

    /// Nothing may refer to it any more, except metadata.
    pub fn remove_global(&mut self, id: GlobalId) {
        if let Name::Text(name) = self[id].name {
            Rc::make_mut(self.by_name.get_mut()).remove(&name);
        }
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

/// What a call promises, by itself or through its callee. Other instructions promise nothing.
impl Module {
    /// The function that is called directly, and with its own signature.
    pub fn direct_callee(&self, call: &InstData) -> Option<GlobalId> {
        let id = self.ctx.as_global(call.callee()?)?;
        (self[id].function().is_some() && self[id].value_type == call.call()?.signature).then_some(id)
    }

    fn call_attributes<'a>(&'a self, call: &'a InstData) -> impl Iterator<Item = &'a Attributes> {
        let callee = self.direct_callee(call).map(|id| &self.function(id).attrs);
        call.call().map(|info| &info.attrs).into_iter().chain(callee)
    }

    pub fn call_has(&self, call: &InstData, attr: Attr) -> bool {
        self.call_attributes(call).any(|attrs| attrs.function.has(attr))
    }

    pub fn call_ret_attr<'a>(&'a self, call: &'a InstData, attr: Attr) -> Option<&'a AttrValue> {
        self.call_attributes(call).find_map(|attrs| attrs.ret.get(attr))
    }

    pub fn call_param_attr<'a>(&'a self, call: &'a InstData, index: usize, attr: Attr) -> Option<&'a AttrValue> {
        self.call_attributes(call).find_map(|attrs| attrs.param(index).get(attr))
    }

    pub fn call_memory(&self, call: &InstData) -> MemoryEffects {
        // Bundles and assembly with side effects act beyond what the attributes say.
        let asm = call.callee().and_then(|callee: Value| self.ctx.as_const_data(callee));
        if call.bundles().next().is_some() && call.intrinsic() != Some(Intrinsic::Assume)
            || matches!(asm, Some(ConstData::InlineAsm(asm)) if asm.side_effects)
        {
            return MemoryEffects::UNKNOWN;
        }
        let Some(info) = call.call() else { return MemoryEffects::UNKNOWN };
        let callee = self.direct_callee(call).map(|id| self.function(id).attrs.function.memory());
        let memory = match (callee, info.intrinsic) {
            (Some(of_intrinsic), Some(_)) => of_intrinsic,
            _ => info.attrs.function.memory().intersection(callee.unwrap_or(MemoryEffects::UNKNOWN)),
        };
        // The rounding mode and the exception flags count as memory that the program cannot name.
        let may_use_floats = |intrinsic: Intrinsic| intrinsic == Intrinsic::Other || intrinsic.computes_with_floats();
        if info.attrs.function.has(Attr::StrictFp) && info.intrinsic.is_none_or(may_use_floats) {
            return memory.with(MemoryKind::Inaccessible, ModRef::all());
        }
        memory
    }
}
