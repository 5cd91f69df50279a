; test: opt -passes=gvn
; exits: 28
@g = global i32 2

define i32 @equal_after_branch(i32 %x) {
entry:
  %is.3 = icmp eq i32 %x, 3
  br i1 %is.3, label %then, label %else
then:
  %result = mul i32 %x, 5
  ret i32 %result
else:
  ret i32 %x
}

; Minus zero equals zero.
define i32 @float_zero_stays(float %x) {
entry:
  %is.zero = fcmp oeq float %x, 0.0
  br i1 %is.zero, label %then, label %else
then:
  %bits = bitcast float %x to i32
  %result = lshr i32 %bits, 31
  ret i32 %result
else:
  ret i32 0
}

; Equal addresses can belong to different objects.
define i32 @equal_pointer_stays(ptr %p, ptr %q) {
entry:
  %same = icmp eq ptr %p, %q
  br i1 %same, label %then, label %else
then:
  %result = load i32, ptr %q
  ret i32 %result
else:
  ret i32 0
}

define i32 @computed_on_one_path(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %then, label %else
then:
  %first = mul i32 %a, %b
  store i32 %first, ptr @g
  br label %done
else:
  br label %done
done:
  %result = mul i32 %a, %b
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @equal_after_branch(i32 3)
  %r2 = call i32 @float_zero_stays(float -0.0)
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @equal_pointer_stays(ptr @g, ptr @g)
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @computed_on_one_path(i1 false, i32 2, i32 5)
  %sum4 = add i32 %sum3, %r4
  ret i32 %sum4
}
