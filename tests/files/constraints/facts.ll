; test: opt -passes=constraint-elimination
define i1 @chain(i8 %a, i8 %b, i8 %c) {
  %fact0 = icmp ult i8 %a, %b
  call void @llvm.assume(i1 %fact0)
  %fact1 = icmp ule i8 %b, %c
  call void @llvm.assume(i1 %fact1)
  %goal = icmp ult i8 %a, %c
  ret i1 %goal
}

define i1 @not_strict(i8 %a, i8 %b, i8 %c) {
  %fact0 = icmp ule i8 %a, %b
  call void @llvm.assume(i1 %fact0)
  %fact1 = icmp ule i8 %b, %c
  call void @llvm.assume(i1 %fact1)
  %goal = icmp ult i8 %a, %c
  ret i1 %goal
}

define i1 @signs_agree(i8 %a, i8 %b, i8 %c) {
  %fact0 = icmp sge i8 %a, 0
  call void @llvm.assume(i1 %fact0)
  %fact1 = icmp slt i8 %a, %b
  call void @llvm.assume(i1 %fact1)
  %fact2 = icmp ult i8 %b, %c
  call void @llvm.assume(i1 %fact2)
  %goal = icmp uge i8 %a, %c
  ret i1 %goal
}

define i1 @signs_differ(i8 %a, i8 %b, i8 %c) {
  %fact0 = icmp slt i8 %a, %b
  call void @llvm.assume(i1 %fact0)
  %fact1 = icmp ult i8 %b, %c
  call void @llvm.assume(i1 %fact1)
  %goal = icmp ult i8 %a, %c
  ret i1 %goal
}

define i1 @cannot_wrap(i8 %a, i8 %b, i8 %c) {
  %fact0 = icmp ult i8 %a, %b
  call void @llvm.assume(i1 %fact0)
  %fact1 = icmp ult i8 %b, %c
  call void @llvm.assume(i1 %fact1)
  %next = add i8 %a, 1
  %goal = icmp ult i8 %next, %c
  ret i1 %goal
}

define i1 @may_wrap(i8 %a, i8 %b, i8 %c) {
  %fact0 = icmp ult i8 %a, %b
  call void @llvm.assume(i1 %fact0)
  %less = add i8 %a, -1
  %goal = icmp ult i8 %less, %b
  ret i1 %goal
}

define i1 @minimum(i8 %a, i8 %b, i8 %c) {
  %least = call i8 @llvm.umin.i8(i8 %b, i8 %c)
  %fact1 = icmp ult i8 %a, %least
  call void @llvm.assume(i1 %fact1)
  %goal = icmp ult i8 %a, %c
  ret i1 %goal
}

define i1 @addresses(ptr %p, ptr %end, i64 %i) {
  %far = getelementptr nuw i32, ptr %p, i64 %i
  %fact1 = icmp ult ptr %far, %end
  call void @llvm.assume(i1 %fact1)
  %goal = icmp ult ptr %p, %end
  ret i1 %goal
}

define i1 @addresses_may_wrap(ptr %p, ptr %end, i64 %i) {
  %far = getelementptr i32, ptr %p, i64 %i
  %fact1 = icmp ult ptr %far, %end
  call void @llvm.assume(i1 %fact1)
  %goal = icmp ult ptr %p, %end
  ret i1 %goal
}

define i1 @overflow(i8 %a, i8 %b, i8 %c) {
  %fact0 = icmp ult i8 %a, %b
  call void @llvm.assume(i1 %fact0)
  %fact1 = icmp ult i8 %b, %c
  call void @llvm.assume(i1 %fact1)
  %pair = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %c, i8 %a)
  %goal = extractvalue { i8, i1 } %pair, 1
  ret i1 %goal
}

; Each implies the other, and one must stay.
define i1 @siblings(i8 %a, i8 %b, i8 %c) {
  %one = icmp ult i8 %a, %b
  %other = icmp ugt i8 %b, %a
  %goal = and i1 %one, %other
  ret i1 %goal
}
