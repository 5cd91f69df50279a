; test: llc -mcpu=cortex-a53
; exits: 77
; Pairs, steps, selects and a far branch, run together.

@from = global [8 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8]
@to = global [8 x i64] zeroinitializer

define void @copy(ptr %to, ptr %from) noinline nounwind {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 64, i1 false)
  ret void
}

define i64 @sum_of_products(ptr %start, i64 %count) noinline nounwind {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %first = getelementptr [2 x i64], ptr %start, i64 %i
  %second = getelementptr i8, ptr %first, i64 8
  %a = load i64, ptr %first
  %b = load i64, ptr %second
  %product = mul i64 %a, %b
  %more = add i64 %sum, %product
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

define i64 @nudge(i64 %x) noinline nounwind {
entry:
  %is_small = icmp ult i64 %x, 50
  br i1 %is_small, label %small, label %large
small:
  %up = add i64 %x, 30
  br label %join
large:
  %down = sub i64 %x, 23
  br label %join
join:
  %result = phi i64 [ %up, %small ], [ %down, %large ]
  ret i64 %result
}

define void @skip_if_even(i64 %x) noinline nounwind {
entry:
  %is_odd = trunc i64 %x to i1
  br i1 %is_odd, label %padding, label %exit
padding:
  call void asm sideeffect ".space 40000", ""()
  br label %exit
exit:
  store volatile i64 %x, ptr @to
  store volatile i64 %x, ptr @from
  ret void
}

define i32 @main() nounwind {
  call void @copy(ptr @to, ptr @from)
  %sum = call i64 @sum_of_products(ptr @to, i64 4)
  call void @skip_if_even(i64 %sum)
  %nudged = call i64 @nudge(i64 %sum)
  %result = trunc i64 %nudged to i32
  ret i32 %result
}
