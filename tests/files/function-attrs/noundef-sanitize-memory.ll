; test: opt -passes=function-attrs
; exits: 25
; function-attrs: the memory sanitizer needs a definition and its outside declarations to agree on noundef,
; so @checked_mix must not gain a noundef return. Its unsanitized twin @plain_mix should gain one.
; main exits with 25.
define i32 @checked_mix(i32 noundef %a, i32 noundef %b) noinline sanitize_memory {
  %m = xor i32 %a, %b
  ret i32 %m
}

define i32 @plain_mix(i32 noundef %a, i32 noundef %b) noinline {
  %m = xor i32 %a, %b
  ret i32 %m
}

define i32 @main() {
  %x = call i32 @checked_mix(i32 12, i32 5)
  %y = call i32 @plain_mix(i32 %x, i32 16)
  ret i32 %y
}
