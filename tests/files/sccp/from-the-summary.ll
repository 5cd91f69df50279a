; test: opt -passes=cgscc(ipsccp)
; exits: 73
; Callees go first here, so what they know of their arguments comes from the callers as they were written.
@kept = global ptr null

define internal i32 @constant(i32 %x) {
  ret i32 %x
}

define internal i32 @handed_on(i32 %x) {
  ret i32 %x
}

define internal i32 @hands_on(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  %r = call i32 @handed_on(i32 %y)
  ret i32 %r
}

define internal i32 @two_constants(i32 %x) {
  %small = icmp ult i32 %x, 8
  %r = select i1 %small, i32 %x, i32 100
  ret i32 %r
}

; The slot is written twice.
define internal i32 @rewritten(i32 %x) {
  ret i32 %x
}

; The slot's address escapes.
define internal i32 @escaped(i32 %x) {
  ret i32 %x
}

; Only a part of the slot is read.
define internal i8 @narrower(i8 %x) {
  ret i8 %x
}

; The slot may be read before it is written, so its value lies in no range.
define internal i32 @maybe_unwritten(i32 %x) {
  ret i32 %x
}

; Its address is taken.
define internal i32 @called_unseen(i32 %x) {
  ret i32 %x
}

; Other modules can call it.
define i32 @visible(i32 %x) {
  ret i32 %x
}

; The linker may replace it, so its result is not known.
define weak i32 @replaceable() {
  ret i32 1
}

define void @change() {
  %p = load ptr, ptr @kept
  store i32 9, ptr %p
  ret void
}

define i32 @sometimes(i1 %c) {
entry:
  %slot = alloca i32
  br i1 %c, label %write, label %read
write:
  store i32 2, ptr %slot
  br label %read
read:
  %x = load i32, ptr %slot
  %a = call i32 @maybe_unwritten(i32 %x)
  %b = call i32 @maybe_unwritten(i32 3)
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @main() {
  %twice = alloca i32
  %shared = alloca i32
  %wide = alloca i32
  %pointer = alloca ptr
  %a = call i32 @constant(i32 10)
  %b = call i32 @hands_on(i32 20)
  %c = call i32 @two_constants(i32 3)
  %d = call i32 @two_constants(i32 5)
  store i32 1, ptr %twice
  store i32 6, ptr %twice
  %second = load i32, ptr %twice
  %e = call i32 @rewritten(i32 %second)
  store i32 1, ptr %shared
  store ptr %shared, ptr @kept
  call void @change()
  %changed = load i32, ptr %shared
  %f = call i32 @escaped(i32 %changed)
  store i32 257, ptr %wide
  %low = load i8, ptr %wide
  %byte = call i8 @narrower(i8 %low)
  %g = zext i8 %byte to i32
  %h = call i32 @sometimes(i1 true)
  %i = call i32 @called_unseen(i32 2)
  store ptr @called_unseen, ptr %pointer
  %callee = load ptr, ptr %pointer
  %j = call i32 %callee(i32 4)
  %k = call i32 @visible(i32 7)
  %l = call i32 @replaceable()
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %to_d = add i32 %abc, %d
  %to_e = add i32 %to_d, %e
  %to_f = add i32 %to_e, %f
  %to_g = add i32 %to_f, %g
  %to_h = add i32 %to_g, %h
  %to_i = add i32 %to_h, %i
  %to_j = add i32 %to_i, %j
  %to_k = add i32 %to_j, %k
  %to_l = add i32 %to_k, %l
  ret i32 %to_l
}
