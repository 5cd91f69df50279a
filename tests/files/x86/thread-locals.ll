; With no module flag to say that this is a program, each variable is reached by the model that it names.
; test: llc
; exits: 7
@general = thread_local global i32 1
@initial = thread_local(initialexec) global i32 2
@local = internal thread_local(localexec) global [2 x i32] [i32 0, i32 4]

define i32 @main() nounwind {
  %p = call ptr @llvm.threadlocal.address.p0(ptr @general)
  %a = load i32, ptr %p
  %b = load i32, ptr @initial
  %c = load i32, ptr getelementptr (i8, ptr @local, i64 4)
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}
