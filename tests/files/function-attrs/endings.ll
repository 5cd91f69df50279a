; test: opt -passes=function-attrs
declare void @may_throw()
declare i32 @personality(...)
declare noalias ptr @allocate()
@kept = global ptr null

define void @catches_all() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

define void @catches_some() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr @kept
  br label %done
done:
  ret void
}

define void @may_spin(i1 %c) {
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @must_progress(i1 %c) mustprogress {
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @never_ends() {
  br label %loop
loop:
  br label %loop
}

define ptr @fresh() {
  %p = call ptr @allocate()
  ret ptr %p
}

define ptr @fresh_but_kept() {
  %p = call ptr @allocate()
  store ptr %p, ptr @kept
  ret ptr %p
}
