//! Machine IR: one representation for every target, from instruction selection to assembly.

pub mod allocate;
pub mod analysis;
mod function;
mod inst;
pub mod nzcv;
mod operand;
pub mod passes;
mod register;
pub mod table;
pub mod text;
mod verify;

pub use function::*;
pub use inst::*;
pub use operand::*;
pub use register::*;
pub use table::{Generic, InstDesc, Opcode, OperandDesc, Piece, Properties, Role};
pub use verify::{verify, verify_features};
