//! The addresses of globals, thread-locals, constants and jump tables. `adrp` gives a page within 4 GiB of the code,
//! and the instruction after it adds the place in that page.

use passlens_codegen::dag::{Lowering, Node, NodeId, Op, Selector, Val, cheapest_tls_model};
use passlens_codegen::emit;
use passlens_codegen::mir::{Address, Inst, MemoryAccess, SymbolKind, SymbolRef, VReg};
use passlens_ir::{Global, Module, TlsModel};

use crate::AArch64;
use crate::instructions::{Int, Link, Mem};
use crate::registers::{X, x};

/// A symbol's page and its place in that, the same for its entry in the global offset table, and those for threads.
pub const ELF_RELOCATIONS: &[&str] =
    &["", ":lo12:", ":got:", ":got_lo12:", ":gottprel:", ":gottprel_lo12:", ":tprel_hi12:", ":tprel_lo12_nc:"];
pub const MACHO_RELOCATIONS: &[&str] = &["@PAGE", "@PAGEOFF", "@GOTPAGE", "@GOTPAGEOFF"];
/// Every object format can add this much to a symbol.
const MAX_OFFSET: u64 = 1 << 20;

fn global_of<'m>(module: &'m Module, symbol: &SymbolRef) -> Option<&'m Global> {
    if let SymbolKind::Global(id) = symbol.kind { Some(&module[id]) } else { None }
}

/// The size of a variable, and the alignment that it is sure to have.
fn extent(module: &Module, global: &Global) -> (u64, u64) {
    let layout = &module.layout;
    let ty = Some(global.value_type).filter(|&ty| global.variable().is_some() && layout.has_fixed_size(ty));
    let align = global.align.or(ty.map(|ty| layout.abi_align(ty))).filter(|_| global.variable().is_some());
    (ty.map_or(0, |ty| layout.alloc_size(ty)), align.map_or(1, |align| align.bytes()))
}

impl AArch64 {
    /// The symbol's page and its place in that, or those of its entry in the global offset table.
    pub(crate) fn halves(&self, symbol: &SymbolRef, is_entry: bool) -> [SymbolRef; 2] {
        let relocations = if self.features.is_apple { MACHO_RELOCATIONS } else { ELF_RELOCATIONS };
        [0, 1].map(|half| symbol.clone().with_relocation(relocations[2 * usize::from(is_entry) + half]))
    }

    /// Whether the linker knows how far away `symbol` is.
    fn is_near(&self, module: &Module, symbol: &SymbolRef) -> bool {
        let Some(global) = global_of(module, symbol) else { return !matches!(symbol.kind, SymbolKind::External(_)) };
        global.thread_local.is_none() && self.system().is_near(global)
    }

    fn near_address(&self, s: &Selector, to: VReg, symbol: &SymbolRef) {
        let [high, low] = self.halves(symbol, false);
        emit!(s, Link::AddSymbol, to, page(s, high), low);
    }

    /// The near symbol and the offset within its object that `pointer` is, with the alignment of the symbol.
    fn near_place(&self, s: &Selector, pointer: Val) -> Option<(Val, SymbolRef, u64)> {
        let (base, offset) = s.base_and_offset(pointer);
        let symbol = s.node_if(base, Op::Symbol)?.symbol();
        let (size, align) = extent(s.env.module, global_of(s.env.module, symbol)?);
        let offset = symbol.offset.checked_add(offset)?;
        let is_within = u64::try_from(offset).is_ok_and(|offset| offset <= size && offset < MAX_OFFSET);
        (is_within && self.is_near(s.env.module, symbol)).then(|| (base, SymbolRef { offset, ..symbol.clone() }, align))
    }

    /// `[page, :lo12:symbol]` for a plain load or store of `bytes` bytes, if `pointer` is such a place.
    pub(crate) fn symbol_address(&self, s: &Selector, pointer: Val, bytes: u8) -> Option<Address> {
        let (base, symbol, align) = self.near_place(s, pointer)?;
        let (offset, bytes) = (symbol.offset as u64, u64::from(bytes.max(1)));
        // An object's aligned start is all on one page. For places beyond it, one full address serves several uses.
        let shares_page = offset < align.min(4096);
        if align < bytes || offset % bytes != 0 || !(shares_page || s.has_one_use(base)) {
            return None;
        }
        let [high, low] = self.halves(&symbol, false);
        let high = if shares_page { SymbolRef { offset: 0, ..high } } else { high };
        Some(Address { symbol: Some(low), ..Address::reg(page(s, high), 0) })
    }

    /// Puts the constant `value` in the function's pool, and gives the address for a plain load of all of it.
    pub(crate) fn pool_address(&self, s: &Selector, value: Val) -> Option<Address> {
        let [high, low] = self.halves(&s.pool_symbol(value)?, false);
        Some(Address { symbol: Some(low), ..Address::reg(page(s, high), 0) })
    }

    /// The sum of a symbol that nothing else uses and a number, which the linker can add.
    pub(super) fn select_symbol_with_offset(&self, s: &Selector, id: NodeId) -> Option<()> {
        let sum = s.result(id, 0);
        let (_, symbol, _) = self.near_place(s, sum).filter(|&(base, ..)| s.has_one_use(base))?;
        self.near_address(s, s.def(sum), &symbol);
        Some(())
    }

    pub(super) fn select_symbol_or_table(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        if node.op == Op::BrTable {
            let table = s.temporary(&X);
            self.near_address(s, table, &SymbolRef::new(SymbolKind::JumpTable(node.table())));
            let jump = s.inst(Link::TableJump.into(), &mut [table.into(), s.reg(node.inputs()[0]).into()]);
            s.push(jump.with(node.table()));
            return Some(());
        }
        let (to, symbol) = (s.def(s.result(id, 0)), node.symbol());
        match global_of(s.env.module, symbol).filter(|global| global.thread_local.is_some()) {
            Some(_) if self.features.is_apple => {
                emit!(s, Link::TlvCall, symbol.clone());
                s.push(Inst::copy(to, x(0), s.origin()));
            }
            Some(global) => self.thread_local(s, to, global, symbol),
            None if self.is_near(s.env.module, symbol) => self.near_address(s, to, symbol),
            None => load_entry(s, to, self.halves(symbol, true)),
        }
        Some(())
    }

    fn thread_local(&self, s: &Selector, to: VReg, global: &Global, symbol: &SymbolRef) {
        let [thread, part] = [(); 2].map(|()| s.temporary(&X));
        let with = |relocation| symbol.clone().with_relocation(relocation);
        let is_program = !self.is_position_independent || s.env.module.has_flag("PIE Level");
        match cheapest_tls_model(global, is_program) {
            TlsModel::LocalExec => {
                emit!(s, Link::ThreadPointer, thread);
                emit!(s, Link::AddSymbol, part, thread, with(":tprel_hi12:"));
                return emit!(s, Link::AddSymbol, to, part, with(":tprel_lo12_nc:"));
            }
            TlsModel::InitialExec => load_entry(s, part, [with(":gottprel:"), with(":gottprel_lo12:")]),
            _ => {
                emit!(s, Link::TlsDescriptorCall, symbol.clone());
                s.push(Inst::copy(part, x(0), s.origin()));
            }
        }
        emit!(s, Link::ThreadPointer, thread);
        emit!(s, Int::Add64, to, thread, part);
    }
}

fn page(s: &Selector, symbol: SymbolRef) -> VReg {
    let page = s.temporary(&X);
    emit!(s, Link::Adrp, page, symbol);
    page
}

/// Loads an entry of one of the linker's tables.
fn load_entry(s: &Selector, to: VReg, [high, low]: [SymbolRef; 2]) {
    let entry = Address { symbol: Some(low), ..Address::reg(page(s, high), 0) };
    s.set_access(MemoryAccess::CONSTANT);
    emit!(s, Mem::LdrX, to, entry);
}
