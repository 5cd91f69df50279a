//! Checks the rules that passes rely on, so that none of them ever sees broken IR:
//!
//! - each operation has the operands and types that it needs, and each call matches its signature;
//! - each block is phis, then other instructions, then one terminator, and nothing leads back to the entry;
//! - a phi has one value for each edge into its block;
//! - a value is computed on every path to its uses;
//! - pads are entered only by unwinding, and unwinding enters only pads;
//! - attributes, metadata and intrinsics stand where they can, with the arguments that they need.

/// Leaves a [`Check`] with a message.
macro_rules! fail {
    ($($message:tt)*) => { return Err(format!($($message)*)) };
}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            fail!($($message)*);
        }
    }};
}

pub(crate) mod assembly;
mod attachments;
mod attributes;
mod calls;
mod control;
pub(crate) mod debug_info;
mod exceptions;
mod globals;
mod instructions;
mod intrinsics;
mod named_metadata;
mod signatures;
pub(crate) mod typing;

use crate::graph::DomTree;
use crate::{
    Block, Body, Const, Context, Diagnostic, GlobalId, HashSet, IdMap, IdSet, Inst, MdNode, Module, Op, Origin, Symbol,
    Type, Value, print,
};

/// The cause of a failure. The caller knows the place.
type Check = Result<(), String>;
/// The same, with the node that is at fault.
type NodeCheck = Result<(), (MdNode, String)>;

pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    let mut verifier = Verifier::new(module);
    module.global_ids().try_for_each(|id| verifier.global(id))?;
    verifier
        .named_metadata()
        .map_err(|(node, message)| verifier.error(module.input_numbers.node_origins[node], message))
}

/// Checks one function, or any other global, and trusts the rest of the module.
pub fn verify_function(module: &Module, id: GlobalId) -> Result<(), Diagnostic> {
    Verifier::new(module).global(id)
}

struct Verifier<'a> {
    module: &'a Module,
    ctx: &'a Context,
    // What has been checked already.
    constants: IdSet<Const>,
    tbaa_nodes: IdSet<MdNode>,
    string_attributes: HashSet<(Symbol, Symbol)>,
}

/// The function that is being checked.
struct Scope<'a> {
    id: GlobalId,
    body: &'a Body,
    dominators: DomTree,
    /// For the phi that is being checked: how many edges from each block it has yet to name, and its value for them.
    edges: IdMap<Block, (u32, Option<Value>)>,
    pads: IdMap<Block, Option<Op>>,
    exception_type: Option<Type>,
    has_escaped_locals: bool,
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module) -> Self {
        Self {
            module,
            ctx: &module.ctx,
            constants: IdSet::default(),
            tbaa_nodes: IdSet::default(),
            string_attributes: HashSet::default(),
        }
    }

    fn show(&self, ty: Type) -> String {
        typing::show(self.ctx, ty)
    }

    fn show_value(&self, body: &Body, value: Value) -> String {
        format!("`{}`", print::value(self.module, body, value))
    }

    fn error(&self, origin: Origin, message: String) -> Diagnostic {
        Diagnostic::error(message).at_origin(self.ctx, origin)
    }

    fn global(&mut self, id: GlobalId) -> Result<(), Diagnostic> {
        let global = &self.module[id];
        self.global_header(id).map_err(|message| {
            self.error(global.origin, message).with_help(format!("in `@{}`", self.module.name_of(id)))
        })?;
        let Some(body) = global.body() else { return Ok(()) };
        self.block_structure(body)
            .map_err(|(inst, message)| self.error(inst.map_or(global.origin, |inst| body[inst].origin), message))?;
        let mut scope = Scope {
            id,
            body,
            dominators: DomTree::new(body),
            edges: IdMap::default(),
            pads: exceptions::pads(body),
            exception_type: None,
            has_escaped_locals: false,
        };
        for inst in body.all_insts() {
            self.instruction(&mut scope, inst).map_err(|message| self.instruction_error(&scope, inst, message))?;
        }
        Ok(())
    }

    /// What a pass made has no line of its own, so the help shows it.
    fn instruction_error(&self, scope: &Scope, inst: Inst, message: String) -> Diagnostic {
        let text = print::inst(self.module, scope.body, inst);
        let help = format!("in `@{}`: {}", self.module.name_of(scope.id), text.lines().next().unwrap_or_default());
        self.error(scope.body[inst].origin, message).with_help(help)
    }
}
