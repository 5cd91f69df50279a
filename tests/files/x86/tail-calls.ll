; test: llc
; exits: 29
; A million rounds need no stack, though the arguments grow and shrink, and one jump is indirect.
define internal tailcc i32 @few(i32 %left, ptr %next) nounwind {
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %done, label %again
again:
  %r = tail call tailcc i32 %next(i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, ptr %next, i32 %left)
  ret i32 %r
done:
  ret i32 20
}

define internal tailcc i32 @many(i32 %step, i32, i32, i32, i32, i32, i32, ptr %self, i32 %left) nounwind "frame-pointer"="all" {
  %fewer = sub i32 %left, %step
  %r = musttail call tailcc i32 @few(i32 %fewer, ptr %self)
  ret i32 %r
}

; The variable arguments survive the call before the jump.
define internal i32 @forwards(i32 %first, ...) nounwind {
  %twenty = call tailcc i32 @few(i32 1000000, ptr @many) nounwind
  %r = musttail call i32 (i32, ...) @adds(i32 %twenty, ...)
  ret i32 %r
}

define internal i32 @adds(i32 %first, ...) nounwind {
  %list = alloca [3 x i64]
  call void @llvm.va_start(ptr %list)
  %second = va_arg ptr %list, i32
  %real = va_arg ptr %list, double
  %third = fptosi double %real to i32
  %part = add i32 %first, %second
  %sum = add i32 %part, %third
  ret i32 %sum
}

; Windows has floats in general registers too, and a list that is one pointer.
define internal win64cc i32 @windows(i32 %first, ...) nounwind {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %real = va_arg ptr %list, double
  %second = fptosi double %real to i32
  %sum = add i32 %first, %second
  ret i32 %sum
}

define i32 @main() nounwind {
  %sum = call i32 (i32, ...) @forwards(i32 0, i32 3, double 4.0)
  %r = tail call win64cc i32 (i32, ...) @windows(i32 %sum, double 2.0)
  ret i32 %r
}
