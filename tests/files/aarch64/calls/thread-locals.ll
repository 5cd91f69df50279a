; test: llc -mcpu=neoverse-n1 -relocation-model=pic
; exits: 15
target triple = "aarch64-unknown-linux-gnu"

@general = thread_local global i32 1
@local = internal thread_local(localdynamic) global i32 2
@initial = thread_local(initialexec) global i32 4
@own = thread_local(localexec) global i32 8

define i32 @main() nounwind {
  %a = load i32, ptr @general
  %b = load i32, ptr @local
  %c = load i32, ptr @initial
  %d = load i32, ptr @own
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %all = or i32 %ab, %cd
  ret i32 %all
}
