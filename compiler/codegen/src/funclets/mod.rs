//! Windows' exceptions. Each handler and each cleanup is a funclet: a small function that the runtime calls while the
//! frames that are being left still stand, and that works in its parent's frame.
//!
//! Funclets stay blocks of their parent, with the edges that the IR has. Wherever the runtime hands over control is a
//! landing pad that overwrites every register, so the allocator keeps in the frame whatever lives across one.

mod prepare;
mod scopes;
pub(crate) mod states;

use passlens_ir::{GlobalId, Module, Origin};
pub use prepare::prepare;
pub use scopes::{Scopes, gather, separate};

use crate::dag::{Node, Op};
use crate::instructions;
use crate::mir::table::{any, imm, pseudo};
use crate::mir::{Block, BlockId, Inst, InstDesc, Operand, OperandDesc, Properties};

/// Set on a function whose prologue has `.seh_` directives.
pub const DESCRIBED_NOTE: &str = "seh-described";
/// Where the word lies in which the C++ runtime notes how far it has unwound, above the frame's bottom.
pub const PROGRESS_NOTE: &str = "seh-progress";

fn pad(operands: impl IntoIterator<Item = OperandDesc>) -> InstDesc {
    pseudo(operands).side_effects().with(Properties::META | Properties::STARTS_BLOCK)
}

/// The number of a pad's block, or -1 for none. It is no edge.
fn pad_number(name: &'static str) -> OperandDesc {
    imm(name, -1..=u32::MAX.into())
}

fn exit() -> InstDesc {
    pseudo([]).side_effects().ends_block().with(Properties::META | Properties::UNWINDS)
}

instructions! {
    /// The places where Windows' runtime takes control and hands it back.
    pub enum Funclet;
    /// Stands for the runtime's search among the handlers of one `try`. It has no code.
    DispatchPad = pad([pad_number("within"), pad_number("next")]);
    /// Starts the funclet of a `catch`. The runtime has put the exception in the object, if there is one.
    CatchPad = pad([any("type"), any("adjectives"), any("object"), any("parent_frame")]);
    /// Starts a funclet that runs destructors or a `__finally`.
    CleanupPad = pad([pad_number("within"), pad_number("next")]);
    /// Where the function resumes once a filter has chosen this `__except`.
    ExceptPad = pad([any("filter")]);
    /// Where the runtime resumes after a `catch`.
    Continuation = pad([pad_number("within")]);
    /// The runtime picks one of the handlers, or goes on to the next pad.
    CatchSwitch = exit();
    /// Ends a `catch`, and tells the runtime where to resume.
    CatchRet = exit();
    /// Ends a cleanup. The runtime goes on unwinding.
    CleanupRet = exit();
    /// Lets filters and `__finally` functions find these locals, after a mask that aligns the frame's address.
    Escape = pseudo([any("mask")]).side_effects().with(Properties::META);
}

/// The positions of [`Funclet::CatchPad`]'s operands that the frame's layout turns into offsets.
pub const CATCH_OBJECT: usize = 2;
pub const CATCH_PARENT_FRAME: usize = 3;

impl Funclet {
    /// The pad that `block` starts with.
    pub fn starting(block: &Block) -> Option<(Self, &Inst)> {
        let first = block.insts.first().filter(|first| first.has(Properties::STARTS_BLOCK))?;
        Some((Self::of(first.opcode)?, first))
    }
}

/// The instruction for a node that leaves a funclet or a `catchswitch`.
#[inline(never)]
pub(crate) fn exit_for(node: &Node, origin: Origin) -> Inst {
    let kind = match node.op {
        Op::CatchSwitch => Funclet::CatchSwitch,
        Op::CatchRet => Funclet::CatchRet,
        _ => Funclet::CleanupRet,
    };
    Inst::new(kind, node.blocks().iter().map(|&block| block.into()), origin)
}

pub(crate) fn pad_operand(pad: Option<BlockId>) -> Operand {
    pad.map_or(-1, |pad| i64::from(pad.0)).into()
}

fn named_pad(operand: &Operand) -> Option<BlockId> {
    u32::try_from(operand.as_imm()?).ok().map(BlockId)
}

/// The personality routines that call funclets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Personality {
    /// `__CxxFrameHandler3`, for C++ and Rust.
    Cxx,
    /// `__C_specific_handler`, for `__try`.
    Structured,
}

impl Personality {
    pub fn of(module: &Module, function: GlobalId) -> Option<Self> {
        Self::named(module, module.ctx.as_global(module.function(function).personality?)?)
    }

    fn named(module: &Module, routine: GlobalId) -> Option<Self> {
        match &*module.name_of(routine) {
            "__CxxFrameHandler3" => Some(Self::Cxx),
            "__C_specific_handler" => Some(Self::Structured),
            _ => None,
        }
    }
}

/// The assembler's name for operand `position` of the [`Funclet::Escape`] in `function`.
pub fn escape_symbol(module: &Module, function: GlobalId, position: usize) -> String {
    let name = module.name_of(function).replace('\u{1}', "");
    match position.checked_sub(1) {
        Some(index) => format!(".L{name}$frame_escape_{index}"),
        None => format!(".L{name}$frame_mask"),
    }
}
