; test: llc -mcpu=neoverse-n1
; exits: 0
; One instruction sets the flags for several, unless something overwrites them or a condition needs the overflow flag.

define i32 @two_selects(i32 %a, i32 %b) nounwind {
  %less = icmp slt i32 %a, %b
  %more = icmp slt i32 %b, %a
  %low = select i1 %less, i32 %a, i32 7
  %high = select i1 %more, i32 %low, i32 %b
  ret i32 %high
}

define i32 @difference(i32 %a, i32 %b) nounwind {
  %d = sub i32 %a, %b
  %above = icmp ult i32 %b, %a
  %r = select i1 %above, i32 %d, i32 0
  ret i32 %r
}

define i32 @sum_is_negative(i32 %a, i32 %b) nounwind {
  %sum = add i32 %a, %b
  %negative = icmp slt i32 %sum, 0
  %r = select i1 %negative, i32 1, i32 %sum
  ret i32 %r
}

; The sum may overflow, and `gt` would then be wrong.
define i32 @sum_is_positive(i32 %a, i32 %b) nounwind {
  %sum = add i32 %a, %b
  %positive = icmp sgt i32 %sum, 0
  %r = select i1 %positive, i32 %sum, i32 1
  ret i32 %r
}

; The flags of the wide sum say nothing of its low half.
define i64 @low_half_is_zero(i64 %a, i64 %b) nounwind {
  %sum = add i64 %a, %b
  %low = trunc i64 %sum to i32
  %zero = icmp eq i32 %low, 0
  %r = select i1 %zero, i64 1, i64 %sum
  ret i64 %r
}

define i32 @overwritten(i32 %a, i32 %b, i32 %c) nounwind {
  %less = icmp ult i32 %a, %b
  %first = select i1 %less, i32 %a, i32 %c
  %same = icmp eq i32 %first, %b
  %second = select i1 %same, i32 0, i32 %first
  %third = select i1 %less, i32 %second, i32 %b
  ret i32 %third
}

define i32 @three_ways(i32 %a, i32 %b, ptr %p) nounwind {
  %same = icmp eq i32 %a, %b
  br i1 %same, label %equal, label %differ
differ:
  store i32 %a, ptr %p
  %less = icmp slt i32 %a, %b
  %r = select i1 %less, i32 -1, i32 1
  ret i32 %r
equal:
  ret i32 0
}

define i32 @both(i32 %a, i32 %b, ptr %p) nounwind {
  %first = icmp eq i32 %a, 3
  %second = icmp sgt i32 %b, 10
  %both = and i1 %first, %second
  br i1 %both, label %yes, label %no
yes:
  store i32 %a, ptr %p
  ret i32 1
no:
  ret i32 0
}

define i32 @unordered_or_equal(double %a, double %b) nounwind {
  %test = fcmp ueq double %a, %b
  %r = zext i1 %test to i32
  ret i32 %r
}

define i64 @load_unless_null(ptr %p) nounwind {
entry:
  %address = ptrtoint ptr %p to i64
  %null = icmp eq i64 %address, 0
  br i1 %null, label %done, label %load
load:
  %value = load i64, ptr %p
  br label %done
done:
  %r = phi i64 [0, %entry], [%value, %load]
  ret i64 %r
}

define i32 @main() nounwind {
  %p = alloca i32
  %a = call i32 @two_selects(i32 9, i32 4)
  %b = call i32 @difference(i32 -1, i32 -4)
  %c = call i32 @sum_is_negative(i32 2147483647, i32 1)
  %d = call i32 @sum_is_positive(i32 2147483647, i32 1)
  %wide = call i64 @low_half_is_zero(i64 4294967295, i64 1)
  %e = trunc i64 %wide to i32
  %f = call i32 @overwritten(i32 5, i32 2, i32 2)
  %g = call i32 @three_ways(i32 -5, i32 2, ptr %p)
  %h = call i32 @both(i32 3, i32 11, ptr %p)
  %i = call i32 @unordered_or_equal(double 0x7FF8000000000000, double 1.0)
  %null = call i64 @load_unless_null(ptr null)
  %j = trunc i64 %null to i32
  %1 = add i32 %a, %b
  %2 = add i32 %1, %c
  %3 = add i32 %2, %d
  %4 = add i32 %3, %e
  %5 = add i32 %4, %f
  %6 = add i32 %5, %g
  %7 = add i32 %6, %h
  %8 = add i32 %7, %i
  %9 = add i32 %8, %j
  %r = sub i32 %9, 16
  ret i32 %r
}
