; test: llc -mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4
; test: run
; exits: 47
; Short sides of a branch become an IT block. Each function is called so that each side runs.

@word = global i32 0

define void @either(i32 %a, i32 %b, ptr %p) noinline {
  %is_less = icmp slt i32 %a, %b
  br i1 %is_less, label %less, label %other
less:
  store volatile i32 %a, ptr %p
  br label %join
other:
  %low = trunc i32 %b to i8
  store volatile i8 %low, ptr %p
  br label %join
join:
  %stored = load volatile i32, ptr %p
  %doubled = shl i32 %stored, 1
  store volatile i32 %doubled, ptr %p
  ret void
}

define i32 @early(i32 %a, ptr %p) noinline {
  %is_large = icmp ugt i32 %a, 9
  br i1 %is_large, label %large, label %small
large:
  ret i32 %a
small:
  %word = load volatile i32, ptr %p
  %sum = add i32 %word, %a
  ret i32 %sum
}

define i32 @main() {
  call void @either(i32 3, i32 5, ptr @word)
  %first = call i32 @early(i32 1, ptr @word)
  call void @either(i32 8, i32 5, ptr @word)
  %second = call i32 @early(i32 %first, ptr @word)
  %third = call i32 @early(i32 30, ptr @word)
  %sum = add i32 %second, %third
  ret i32 %sum
}
