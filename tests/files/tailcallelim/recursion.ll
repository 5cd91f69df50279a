; test: opt -passes=tailcallelim
; exits: 134
define i32 @factorial(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %one, label %more
one:
  ret i32 1
more:
  %less = sub i32 %n, 1
  %inner = call i32 @factorial(i32 %less)
  %r = mul nsw i32 %inner, %n
  ret i32 %r
}

define i32 @gcd(i32 %a, i32 %b) {
  %zero = icmp eq i32 %b, 0
  br i1 %zero, label %done, label %more
done:
  ret i32 %a
more:
  %rest = urem i32 %a, %b
  %r = call i32 @gcd(i32 %b, i32 %rest)
  ret i32 %r
}

; Subtraction does not regroup.
define i32 @alternating(i32 %n) {
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %more
done:
  ret i32 0
more:
  %less = sub i32 %n, 1
  %inner = call i32 @alternating(i32 %less)
  %r = sub i32 %n, %inner
  ret i32 %r
}

; The inner call reads the outer one's frame.
define i32 @passes_its_frame(ptr %p, i32 %n) {
  %slot = alloca i32
  store i32 %n, ptr %slot
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %more
done:
  %v = load i32, ptr %p
  ret i32 %v
more:
  %r = call i32 @passes_its_frame(ptr %slot, i32 0)
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @factorial(i32 5)
  %b = call i32 @gcd(i32 12, i32 18)
  %c = call i32 @alternating(i32 5)
  %d = call i32 @passes_its_frame(ptr null, i32 5)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %r = add i32 %ab, %cd
  ret i32 %r
}
