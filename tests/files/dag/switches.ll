; test: llc -stop-after=lower-switch
define i32 @dense_with_an_outlier(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 10, label %a  i32 11, label %b  i32 13, label %c  i32 14, label %d
                              i32 15, label %a  i32 100000, label %b ]
a:
  br label %end
b:
  br label %end
c:
  br label %end
d:
  br label %end
end:
  %r = phi i32 [ 0, %entry ], [ 1, %a ], [ 2, %b ], [ 3, %c ], [ 4, %d ]
  ret i32 %r
}

define i1 @is_space(i8 %c) {
entry:
  switch i8 %c, label %no [ i8 9, label %yes  i8 10, label %yes  i8 13, label %yes  i8 32, label %yes ]
yes:
  ret i1 true
no:
  ret i1 false
}

define i32 @no_default(i32 %x) {
entry:
  switch i32 %x, label %never [ i32 -5, label %a  i32 700, label %b ]
a:
  ret i32 1
b:
  ret i32 2
never:
  unreachable
}
