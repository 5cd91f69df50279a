; test: run
; exits: 45
; Guaranteed tail calls need no stack, and `musttail` hands on variable arguments. Each frame here has 1 MiB.
target triple = "x86_64-unknown-linux-gnu"

define tailcc i32 @count(i32 %n, ptr byval(i32) %sum) {
  %large = alloca [1048576 x i8]
  %old = load i32, ptr %sum
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
done:
  ret i32 %old
again:
  %new = xor i32 %old, %n
  store i32 %new, ptr %sum
  %next = sub i32 %n, 1
  %r = tail call tailcc i32 @count(i32 %next, ptr byval(i32) %sum)
  ret i32 %r
}

define i32 @forward(i32 %n, ...) {
  %large = alloca [1048576 x i8]
  %list = alloca [24 x i8], align 8
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %again
done:
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  %second = va_arg ptr %list, i32
  %total = add i32 %first, %second
  ret i32 %total
again:
  %next = sub i32 %n, 1
  %r = musttail call i32 (i32, ...) @forward(i32 %next, ...)
  ret i32 %r
}

define i32 @main() {
  %slot = alloca i32
  store i32 5, ptr %slot
  ; 1 ^ 2 ^ … ^ 139 is 0.
  %a = call tailcc i32 @count(i32 139, ptr byval(i32) %slot)
  %b = call i32 (i32, ...) @forward(i32 139, i32 35, ptr byval(i32) %slot)
  %r = add i32 %a, %b
  ret i32 %r
}
