//! Functions, variables, aliases and ifuncs.

use std::rc::Rc;

use crate::{
    Align, Attachments, AttrSet, Attributes, Body, CallConv, Const, Intrinsic, Name, Origin, Symbol, Type, define_id,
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

#[derive(Clone, Debug, PartialEq, Eq)]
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
    pub(super) semantic_interposition: bool,
    /// `llvm.used` lists it, so the linker must keep it though nothing refers to it.
    pub is_retained: bool,
    pub(super) removed: bool,
    pub(super) revision: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Function(Function),
    Variable(Variable),
    Alias(Const),
    IFunc(Const),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// The line of the input that holds its closing brace.
    pub end: Origin,
}

impl Function {
    pub(crate) fn printed_attrs(&self) -> &Attributes {
        self.claimed_attrs.as_deref().unwrap_or(&self.attrs)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// Grows whenever it or its body is written.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}
