; test: opt -passes=function-attrs
; function-attrs: a function returns noundef exactly when no value it returns can be undef or poison.
; @checksum and @ping/@pong (one call cycle) gain it, and instcombine then drops the freeze in @user.
; @may_wrap (nsw), @unmarked (argument not noundef) and @replaceable (weak linkage) must not gain it.
define i32 @checksum(i32 noundef %a, i32 noundef %b) noinline {
  %sum = add i32 %a, %b
  %mixed = xor i32 %sum, 90
  ret i32 %mixed
}

define i32 @ping(i32 noundef %n) noinline {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %stop, label %again
stop:
  ret i32 1
again:
  %less = sub i32 %n, 1
  %r = call i32 @pong(i32 %less)
  ret i32 %r
}

define i32 @pong(i32 noundef %n) noinline {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %stop, label %again
stop:
  ret i32 2
again:
  %less = sub i32 %n, 1
  %r = call i32 @ping(i32 %less)
  ret i32 %r
}

define i32 @may_wrap(i32 noundef %a, i32 noundef %b) noinline {
  %sum = add nsw i32 %a, %b
  ret i32 %sum
}

define i32 @unmarked(i32 %a) noinline {
  %next = add i32 %a, 1
  ret i32 %next
}

define weak i32 @replaceable() noinline {
  ret i32 3
}

define i32 @user(i32 noundef %a, i32 noundef %b) {
  %c = call i32 @checksum(i32 %a, i32 %b)
  %held = freeze i32 %c
  ret i32 %held
}
