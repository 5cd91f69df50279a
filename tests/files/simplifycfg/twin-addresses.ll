; test: opt -passes=simplifycfg<sink-common-insts;no-speculate-blocks>
define void @same_place(i1 %c, ptr %p, i64 %i, ptr %q) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %x = load i32, ptr %q
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 %x, ptr %a
  br label %join
no:
  %b = getelementptr i32, ptr %p, i64 %i
  store i32 7, ptr %b
  br label %join
join:
  ret void
}

define void @other_place(i1 %c, ptr %p, i64 %i, ptr %q) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %x = load i32, ptr %q
  %a = getelementptr i32, ptr %p, i64 %i
  store i32 %x, ptr %a
  br label %join
no:
  %b = getelementptr i32, ptr %q, i64 %i
  store i32 7, ptr %b
  br label %join
join:
  ret void
}
