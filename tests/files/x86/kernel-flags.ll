; test: llc
; exits: 6
module asm ".globl main; main: call spills; ret"
@canary = dso_local global i64 0
@vector = internal global <4 x i32> <i32 6, i32 0, i32 0, i32 0>

; Eight bytes are all that it needs, and all that it gives.
define internal void @plain() nounwind {
  ret void
}

; A spilled vector needs more, so the stack is realigned.
define dso_local i32 @spills() nounwind {
  %kept = load volatile <4 x i32>, ptr @vector
  call void @plain()
  store volatile <4 x i32> %kept, ptr @vector
  %r = load volatile i32, ptr @vector
  ret i32 %r
}

define void @guarded() nounwind sspreq noredzone {
  ret void
}

!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 1, !"override-stack-alignment", i32 8}
!1 = !{i32 1, !"stack-protector-guard-reg", !"gs"}
!2 = !{i32 1, !"stack-protector-guard-symbol", !"canary"}
