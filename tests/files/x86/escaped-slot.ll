; test: llc
; exits: 12
@shared = internal global ptr null
declare ptr @signal(i32, ptr)

define internal void @scribble(i32 %signal) nounwind {
  %junk = alloca [16384 x i8]
  call void @llvm.memset.p0.i64(ptr %junk, i8 -1, i64 16384, i1 true)
  ret void
}

; The last block names no slot, but reads one through the pointer, after a signal.
define internal i32 @reads_later(i1 %is_needed, ptr %other) nounwind {
  %table = alloca [2000 x i32]
  br i1 %is_needed, label %fill, label %read
fill:
  store i32 5, ptr %table
  br label %read
read:
  %from = phi ptr [ %other, %0 ], [ %table, %fill ]
  call void @llvm.debugtrap()
  %value = load volatile i32, ptr %from
  ret i32 %value
}

; Someone else may use the slot for as long as this spins.
define void @spins(i1 %is_needed) nounwind {
  %table = alloca [2000 x i32]
  br i1 %is_needed, label %share, label %spin
share:
  store volatile ptr %table, ptr @shared
  br label %spin
spin:
  br label %spin
}

; Arithmetic cannot reach the slot, so the frame goes before it.
define internal i32 @only_computes(i1 %is_needed, i32 %x) nounwind {
  %table = alloca [2000 x i32]
  br i1 %is_needed, label %share, label %done
share:
  store volatile ptr %table, ptr @shared
  br label %done
done:
  %sum = add i32 %x, 7
  ret i32 %sum
}

define i32 @main() nounwind {
  call ptr @signal(i32 5, ptr @scribble)
  %five = call i32 @reads_later(i1 true, ptr null)
  %twelve = call i32 @only_computes(i1 true, i32 %five)
  ret i32 %twelve
}
