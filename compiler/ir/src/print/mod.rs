//! Prints IR as LLVM does.
//!
//! [`module`] numbers unnamed values, attribute groups and metadata afresh. Everything else keeps the numbers of the
//! input and names newer values after their ids, so that the text before and after a pass differs only where the pass
//! changed something.

mod attributes;
mod constants;
mod functions;
mod globals;
mod instructions;
mod metadata;
mod names;
mod text;

use std::rc::Rc;

use self::names::{Locals, Numbering};
use self::text::Text;
use crate::listing::{EVERYTHING, Wanted};
use crate::{
    AttrSet, Body, Const, Context, GlobalId, HashMap, IdMap, IndexMap, IndexSet, Inst, Listing, MdNode, Module,
    StructId, Type, Value,
};

/// The module as LLVM would print it.
pub fn module(module: &Module) -> Listing {
    Printer::new(module, Numbering::Sequential).whole_module()
}

/// The module with numbers that last from one pass to the next.
pub fn module_stable(module: &Module) -> Listing {
    Printer::new(module, Numbering::Stable).whole_module()
}

/// One function, or any other global, as it stands in [`module_stable`].
pub fn function(module: &Module, id: GlobalId) -> Listing {
    part_of_function(module, id, EVERYTHING)
}

pub fn part_of_function(module: &Module, id: GlobalId, wanted: Wanted) -> Listing {
    let mut printer = Printer { wanted, out: Listing::default(), ..Printer::new(module, Numbering::Stable) };
    printer.global(id);
    printer.out
}

pub fn type_name(ctx: &Context, ty: Type) -> String {
    let mut text = String::new();
    text.ty(ctx, ty, &mut |_| {});
    text
}

/// Without its type.
pub fn constant(module: &Module, constant: Const) -> String {
    fragment(module, |printer| printer.constant(constant))
}

/// Without its type. Takes constant time, so two values that share a name are not told apart.
pub fn value(module: &Module, body: &Body, value: impl Into<Value>) -> String {
    fragment(module, |printer| printer.value(body, value.into()))
}

/// Its result, or for want of one its opcode.
pub fn inst_name(module: &Module, body: &Body, inst: Inst) -> String {
    if body[inst].ty == Type::VOID { body[inst].op.name().into() } else { value(module, body, inst) }
}

/// As an operand, with its `%`.
pub fn block(module: &Module, body: &Body, block: crate::Block) -> String {
    fragment(module, |printer| printer.local(body, names::Local::Block(block)))
}

/// Without indentation. Names are as for [`value`].
pub fn inst(module: &Module, body: &Body, inst: Inst) -> String {
    fragment(module, |printer| printer.instruction(body, inst))
}

fn fragment(module: &Module, print: impl FnOnce(&mut Printer)) -> String {
    let mut printer = Printer::new(module, Numbering::Stable);
    print(&mut printer);
    printer.out.text
}

struct Printer<'a> {
    module: &'a Module,
    ctx: &'a Context,
    numbering: Numbering,
    out: Listing,
    wanted: Wanted<'a>,
    locals: Rc<Locals>,
    /// Whether the function that is being printed is variadic.
    is_variadic: bool,
    /// The names in the functions that a `blockaddress` has mentioned.
    other_locals: HashMap<GlobalId, Rc<Locals>>,
    /// Of unnamed globals, where they are numbered afresh.
    global_numbers: HashMap<GlobalId, u64>,

    // What has been mentioned so far, and must be defined if the whole module is printed.
    structs: IndexSet<StructId>,
    groups: IndexMap<AttrSet, u64>,
    next_group: u64,
    nodes: Vec<(u64, MdNode)>,
    node_numbers: IdMap<MdNode, Option<u64>>,
    next_node: u64,
    is_whole_module: bool,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, numbering: Numbering) -> Self {
        let first = |bound: u64| if numbering == Numbering::Stable { bound } else { 0 };
        Self {
            module,
            ctx: &module.ctx,
            numbering,
            out: Listing::text_only(),
            wanted: EVERYTHING,
            locals: Rc::default(),
            is_variadic: false,
            other_locals: HashMap::default(),
            global_numbers: HashMap::default(),
            structs: IndexSet::default(),
            groups: IndexMap::default(),
            next_group: first(module.input_numbers.group_bound),
            nodes: Vec::new(),
            node_numbers: IdMap::default(),
            next_node: first(module.input_numbers.node_bound),
            is_whole_module: false,
        }
    }

    #[inline]
    fn put(&mut self, text: &str) {
        self.out.text.push_str(text);
    }

    fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.put(text);
        }
    }

    /// A word and a space, unless the word is empty.
    fn word(&mut self, word: &str) {
        self.put(word);
        self.put_if(!word.is_empty(), " ");
    }

    fn number(&mut self, number: impl Into<u64>) {
        self.out.text.number(number.into());
    }

    fn string(&mut self, symbol: crate::Symbol) {
        self.out.text.quoted(self.ctx.bytes(symbol));
    }

    fn ty(&mut self, ty: Type) {
        self.out.text.ty(self.ctx, ty, &mut |id| _ = self.structs.insert(id));
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.put_if(index > 0, ", ");
            print(self, item);
        }
    }
}
