//! The integer instructions that exist for operands of 1, 2, 4 and 8 bytes.

use passlens_codegen::mir::Opcode;

use super::Op;

macro_rules! families {
    ($($family:ident: $byte:ident, $word:ident, $long:ident, $quad:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Family {
            $($family,)*
        }

        impl Family {
            /// The member for operands of `bytes` bytes.
            pub fn sized(self, bytes: u8) -> Op {
                let members = match self {
                    $(Self::$family => [Op::$byte, Op::$word, Op::$long, Op::$quad],)*
                };
                members[bytes.ilog2() as usize]
            }

            /// The family that `opcode` belongs to, and the bytes of its operands.
            pub fn of(opcode: Opcode) -> Option<(Self, u8)> {
                Some(match Op::of(opcode)? {
                    $(
                        Op::$byte => (Self::$family, 1),
                        Op::$word => (Self::$family, 2),
                        Op::$long => (Self::$family, 4),
                        Op::$quad => (Self::$family, 8),
                    )*
                    _ => return None,
                })
            }
        }
    };
}

families! {
    Mov: Mov8, Mov16, Mov32, Mov64;
    Store: Store8, Store16, Store32, Store64;
    Add: Add8, Add16, Add32, Add64;
    Sub: Sub8, Sub16, Sub32, Sub64;
    And: And8, And16, And32, And64;
    Or: Or8, Or16, Or32, Or64;
    Xor: Xor8, Xor16, Xor32, Xor64;
    Adc: Adc8, Adc16, Adc32, Adc64;
    Sbb: Sbb8, Sbb16, Sbb32, Sbb64;
    AddMem: AddMem8, AddMem16, AddMem32, AddMem64;
    SubMem: SubMem8, SubMem16, SubMem32, SubMem64;
    AndMem: AndMem8, AndMem16, AndMem32, AndMem64;
    OrMem: OrMem8, OrMem16, OrMem32, OrMem64;
    XorMem: XorMem8, XorMem16, XorMem32, XorMem64;
    Neg: Neg8, Neg16, Neg32, Neg64;
    Not: Not8, Not16, Not32, Not64;
    Inc: Inc8, Inc16, Inc32, Inc64;
    Dec: Dec8, Dec16, Dec32, Dec64;
    NegMem: NegMem8, NegMem16, NegMem32, NegMem64;
    NotMem: NotMem8, NotMem16, NotMem32, NotMem64;
    Shl: Shl8, Shl16, Shl32, Shl64;
    Shr: Shr8, Shr16, Shr32, Shr64;
    Sar: Sar8, Sar16, Sar32, Sar64;
    Rol: Rol8, Rol16, Rol32, Rol64;
    Ror: Ror8, Ror16, Ror32, Ror64;
    MulWide: MulWide8, MulWide16, MulWide32, MulWide64;
    ImulWide: ImulWide8, ImulWide16, ImulWide32, ImulWide64;
    Cmp: Cmp8, Cmp16, Cmp32, Cmp64;
    Test: Test8, Test16, Test32, Test64;
    Xchg: Xchg8, Xchg16, Xchg32, Xchg64;
    LockXadd: LockXadd8, LockXadd16, LockXadd32, LockXadd64;
    LockCmpxchg: LockCmpxchg8, LockCmpxchg16, LockCmpxchg32, LockCmpxchg64;
    LockAdd: LockAdd8, LockAdd16, LockAdd32, LockAdd64;
    LockSub: LockSub8, LockSub16, LockSub32, LockSub64;
    LockAnd: LockAnd8, LockAnd16, LockAnd32, LockAnd64;
    LockOr: LockOr8, LockOr16, LockOr32, LockOr64;
    LockXor: LockXor8, LockXor16, LockXor32, LockXor64;
}
