; test: llc -mtriple=aarch64-linux-gnu -relocation-model=pic
; test: llc -mtriple=arm64-apple-macosx

@near = internal global [4 x i32] zeroinitializer, align 4
@bytes = internal global [8 x i8] zeroinitializer, align 1
@far = external global i32
@weak = extern_weak dso_local global i32

define i32 @folded() nounwind {
  %value = load i32, ptr getelementptr (i32, ptr @near, i64 2)
  ret i32 %value
}

define i32 @too_loosely_aligned_to_fold() nounwind {
  %value = load i32, ptr @bytes, align 1
  ret i32 %value
}

define ptr @outside_its_object() nounwind {
  ret ptr getelementptr (i32, ptr @near, i64 5)
}

define ptr @in_another_library() nounwind {
  ret ptr @far
}

define ptr @may_be_null() nounwind {
  ret ptr @weak
}
