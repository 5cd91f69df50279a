; test: opt -passes=correlated-propagation
declare void @work()

define i32 @same_on_each_edge(i32 noundef %x) {
entry:
  %is_one = icmp eq i32 %x, 1
  br i1 %is_one, label %join, label %other
other:
  call void @work()
  br label %join
join:
  %y = phi i32 [ 1, %entry ], [ %x, %other ]
  ret i32 %y
}

define i32 @another_constant(i32 noundef %x) {
entry:
  %is_one = icmp eq i32 %x, 1
  br i1 %is_one, label %join, label %other
other:
  call void @work()
  br label %join
join:
  %y = phi i32 [ 2, %entry ], [ %x, %other ]
  ret i32 %y
}
