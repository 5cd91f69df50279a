; test: opt -passes=instsimplify
define i32 @chain(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %back = sub i32 %sum, %y
  %same = icmp eq i32 %back, %x
  %r = select i1 %same, i32 %back, i32 0
  ret i32 %r
}

; A shift would be a new instruction.
define i32 @left_to_instcombine(i32 %x) {
  %r = mul i32 %x, 8
  ret i32 %r
}
