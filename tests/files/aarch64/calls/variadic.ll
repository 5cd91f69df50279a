; `va_arg` goes through the registers of each kind and then the stack, and a copy of the list starts where it stood.
; test: llc -mcpu=neoverse-n1
; test: llc -mcpu=apple-m1 -mtriple=arm64-apple-macosx
; exits: 81

define internal i32 @total(i32 %count, ...) nounwind {
entry:
  %first = alloca [4 x i64]
  %list = alloca [4 x i64]
  call void @llvm.va_start(ptr %first)
  %long = va_arg ptr %first, i128
  %high = lshr i128 %long, 64
  %start = trunc i128 %high to i32
  call void @llvm.va_copy(ptr %list, ptr %first)
  br label %next
next:
  %left = phi i32 [ %count, %entry ], [ %rest, %next ]
  %sum = phi i32 [ %start, %entry ], [ %more, %next ]
  %integer = va_arg ptr %list, i32
  %float = va_arg ptr %list, double
  %whole = fptosi double %float to i32
  %both = add i32 %integer, %whole
  %more = add i32 %sum, %both
  %rest = sub i32 %left, 1
  %done = icmp eq i32 %rest, 0
  br i1 %done, label %end, label %next
end:
  ret i32 %more
}

define i32 @main() nounwind {
  %sum = call i32 (i32, ...) @total(i32 9, i128 u0x90000000000000000, i32 1, double 1.0, i32 2, double 2.0, i32 3, double 3.0,
      i32 4, double 4.0, i32 5, double 5.0, i32 6, double 6.0, i32 7, double 7.0, i32 8, double 8.0, i32 -9, double 9.0)
  ret i32 %sum
}
