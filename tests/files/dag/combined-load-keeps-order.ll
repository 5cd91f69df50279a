; test: llc
; exits: 33
; DAG combine: two byte loads may fuse into one 16-bit load, but the high byte has a second use, so its
; own load survives and must stay ordered before the store that may overwrite it (join both chains).
; Little-endian; main passes aliasing pointers and exits with 33.
@header = global [2 x i8] [i8 31, i8 2], align 2

define i32 @read_then_wipe(ptr %src, ptr %wipe, ptr %word.out) noinline {
  %hi.at = getelementptr i8, ptr %src, i64 1
  %lo = load i8, ptr %src
  %hi = load i8, ptr %hi.at
  store i16 0, ptr %wipe
  %lo.w = zext i8 %lo to i16
  %hi.w = zext i8 %hi to i16
  %hi.up = shl i16 %hi.w, 8
  %word = or i16 %hi.up, %lo.w
  store i16 %word, ptr %word.out
  %tag = zext i8 %hi to i32
  ret i32 %tag
}

define i32 @main() {
  %slot = alloca i16
  %tag = call i32 @read_then_wipe(ptr @header, ptr @header, ptr %slot)
  %word = load i16, ptr %slot
  %wide = zext i16 %word to i32
  %low = sub i32 %wide, 512
  %code = add i32 %low, %tag
  ret i32 %code
}
