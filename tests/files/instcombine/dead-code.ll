; test: opt -passes=instcombine
; exits: 7
; A block that a constant branch avoids is emptied, and so is one that refers to itself. The blocks stay.
define i32 @main() {
entry:
  %never = icmp ugt i32 3, 4
  br i1 %never, label %skipped, label %join
skipped:
  %x = call i32 @main()
  br label %join
orphan:
  %self = add i32 %self, 1
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ %x, %skipped ], [ %self, %orphan ]
  ret i32 %r
}
