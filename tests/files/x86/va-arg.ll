; The instruction, which clang does not use: seven integers run past the registers, and the double does not.
; test: llc
; exits: 29
define internal i32 @sum(i32 %count, ...) nounwind {
entry:
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = va_arg ptr %list, i32
  %more = add i32 %total, %next
  %fewer = sub i32 %left, 1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  %real = va_arg ptr %list, double
  %whole = fptosi double %real to i32
  %result = add i32 %more, %whole
  ret i32 %result
}

define i32 @main() nounwind {
  %r = call i32 (i32, ...) @sum(i32 7, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, double 1.5)
  ret i32 %r
}
