; A table's entries are as short as the distance between its blocks allows.
; test: llc -mcpu=neoverse-n1
; exits: 111
target triple = "aarch64-unknown-linux-gnu"

define internal i32 @bytes(i32 %x) nounwind {
  switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d ]
a:
  ret i32 5
b:
  call void asm sideeffect "nop", ""()
  ret i32 6
c:
  ret i32 7
d:
  ret i32 1
other:
  unreachable
}

define internal i32 @halves(i32 %x) nounwind {
  switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d ]
a:
  ret i32 5
b:
  call void asm sideeffect ".zero 2000", ""()
  ret i32 6
c:
  ret i32 7
d:
  ret i32 10
other:
  unreachable
}

define internal i32 @words(i32 %x) nounwind {
  switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d ]
a:
  ret i32 5
b:
  call void asm sideeffect ".zero 300000", ""()
  ret i32 6
c:
  ret i32 7
d:
  ret i32 100
other:
  unreachable
}

define i32 @main() nounwind {
  %a = call i32 @bytes(i32 3)
  %b = call i32 @halves(i32 3)
  %c = call i32 @words(i32 3)
  %ab = add i32 %a, %b
  %all = add i32 %ab, %c
  ret i32 %all
}
