; test: opt -passes=aggressive-instcombine
; exits: 7
@flag = constant [3 x i8] c"-v\00"
@later = constant [3 x i8] c"-w\00"
@long = constant [5 x i8] c"help\00"
@vowels = constant [6 x i8] c"aeiou\00"

declare i32 @strcmp(ptr, ptr)
declare ptr @strchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)

define i1 @is_after_flag(ptr %s) {
  %order = call i32 @strcmp(ptr @flag, ptr %s)
  %r = icmp slt i32 %order, 0
  ret i1 %r
}

define i1 @too_long(ptr %s) {
  %order = call i32 @strcmp(ptr %s, ptr @long)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

define i1 @is_vowel(i32 %c) {
  %p = call ptr @memchr(ptr @vowels, i32 %c, i64 5)
  %r = icmp ne ptr %p, null
  ret i1 %r
}

; With its zero, the set is too wide for one word.
define i1 @too_wide(i32 %c) {
  %p = call ptr @strchr(ptr @vowels, i32 %c)
  %r = icmp ne ptr %p, null
  ret i1 %r
}

define ptr @place_is_used(i32 %c) {
  %p = call ptr @memchr(ptr @vowels, i32 %c, i64 5)
  ret ptr %p
}

define i32 @main() {
  %after = call i1 @is_after_flag(ptr @later)
  %same = call i1 @is_after_flag(ptr @flag)
  %u = call i1 @is_vowel(i32 373)
  %space = call i1 @is_vowel(i32 32)
  %good = and i1 %after, %u
  %bad = or i1 %same, %space
  %right = icmp ugt i1 %good, %bad
  %r = select i1 %right, i32 7, i32 1
  ret i32 %r
}
