//! The constraints of inline assembly, and what they ask of the call.

use crate::{Attr, Context, InlineAsm, InstData, Op, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Output,
    /// Written through a pointer argument.
    IndirectOutput,
    Input,
    IndirectInput,
    Label,
    Clobber,
}

impl Role {
    pub fn takes_argument(self) -> bool {
        matches!(self, Self::IndirectOutput | Self::Input | Self::IndirectInput)
    }
}

/// One for each constraint, or `None` if they are malformed.
pub(crate) fn roles(constraints: &[u8]) -> Option<Vec<Role>> {
    let role = |text: &[u8]| {
        let (role, codes) = match text {
            [b'~', codes @ ..] => return codes.starts_with(b"{").then_some(Role::Clobber),
            [b'=', b'*', codes @ ..] => (Role::IndirectOutput, codes),
            [b'=', codes @ ..] => (Role::Output, codes),
            [b'!', codes @ ..] => (Role::Label, codes),
            [b'*', codes @ ..] => (Role::IndirectInput, codes),
            codes => (Role::Input, codes),
        };
        (!codes.is_empty() && codes.contains(&b'{') <= codes.contains(&b'}')).then_some(role)
    };
    constraints.split(|&byte| byte == b',').filter(|_| !constraints.is_empty()).map(role).collect()
}

pub(super) fn check(ctx: &Context, asm: &InlineAsm, data: &InstData) -> super::Check {
    let Some(call) = data.call() else { return Ok(()) };
    let Some(roles) = roles(ctx.bytes(asm.constraints)) else {
        fail!("the constraints of this inline assembly are malformed");
    };
    let rank = |role: &Role| match role {
        Role::Output => Some(0),
        Role::Input | Role::IndirectInput | Role::Label => Some(1),
        Role::Clobber => Some(2),
        Role::IndirectOutput => None,
    };
    require!(roles.iter().filter_map(rank).is_sorted(), "constraints list outputs, then inputs, then clobbers");
    let count = |wanted: Role| roles.iter().filter(|&&role| role == wanted).count();
    let outputs = count(Role::Output);
    let fields = ctx.struct_body(data.ty).map(|body| body.fields.len());
    let fits = match outputs {
        0 => data.ty == Type::VOID,
        1 => data.ty != Type::VOID && fields.is_none(),
        _ => fields == Some(outputs),
    };
    require!(fits, "the result does not match the {outputs} outputs of the constraints");
    let arguments: Vec<Role> = roles.iter().copied().filter(|role| role.takes_argument()).collect();
    let is_variadic = ctx.signature(call.signature).is_some_and(|signature| signature.variadic);
    require!(
        arguments.len() == data.args().len() && !is_variadic,
        "the constraints ask for {} arguments, but there are {}",
        arguments.len(),
        data.args().len()
    );
    for (role, attrs) in arguments.into_iter().zip(&call.attrs.params) {
        let is_indirect = role != Role::Input;
        require!(attrs.has(Attr::ElementType) == is_indirect, "`elementtype` goes with exactly the `*` constraints");
    }
    let labels = if data.op == Op::CallBr { data.blocks().len() - 1 } else { 0 };
    require!(count(Role::Label) == labels, "there is one `!` constraint for each indirect target of a `callbr`");
    Ok(())
}
