; test: opt
; exits: 42
; Operations that can no longer be constants become instructions: for a phi, once in each block that leads to it.
@g = global i32 0

define i32 @main() {
entry:
  switch i32 zext (i1 icmp ne (i32* @g, i32* null) to i32), label %done [
    i32 1, label %done
  ]
done:
  %r = phi i32 [ select (i1 icmp eq (i32* @g, i32* null), i32 0, i32 add (i32 40, i32 2)), %entry ],
               [ select (i1 icmp eq (i32* @g, i32* null), i32 0, i32 add (i32 40, i32 2)), %entry ]
  ret i32 %r
}
