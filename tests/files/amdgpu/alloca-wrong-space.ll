; A stack object in the default address space is moved to the private one, before selection can meet it.
; test: llc -mcpu=gfx1100
; test: llc -mcpu=gfx942
; exits: 35
define i32 @lookup(i32 %which) noinline {
  %pair = alloca [2 x i32], align 4
  %second = getelementptr i32, ptr %pair, i32 1
  store volatile i32 4, ptr %pair
  store volatile i32 35, ptr %second
  %at = getelementptr i32, ptr %pair, i32 %which
  %v = load volatile i32, ptr %at
  ret i32 %v
}

define i32 @main() {
  %v = call i32 @lookup(i32 1)
  ret i32 %v
}
