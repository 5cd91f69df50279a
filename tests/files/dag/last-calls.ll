; test: llc -mcpu=x86-64
@type = external constant ptr
declare void @make(ptr sret([32 x i8]))
declare i32 @__gxx_personality_v0(...)

define void @fill(ptr %p, i64 %n) {
  call void @llvm.memset(ptr %p, i8 0, i64 %n, i1 false)
  ret void
}

define void @copy_from_frame(ptr %p, i64 %n) {
  %slot = alloca [64 x i8]
  call void @llvm.memcpy(ptr %p, ptr %slot, i64 %n, i1 false)
  ret void
}

define void @same_result(ptr sret([32 x i8]) %result) {
  tail call void @make(ptr sret([32 x i8]) %result)
  ret void
}

define void @other_result(ptr sret([32 x i8]) %result, ptr %other) {
  tail call void @make(ptr sret([32 x i8]) %other)
  ret void
}

define void @only_catches(ptr %f, i1 %c) personality ptr @__gxx_personality_v0 {
  invoke void %f() to label %end unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr @type
  %selector = extractvalue { ptr, i32 } %exception, 1
  %wanted = call i32 @llvm.eh.typeid.for(ptr @type)
  %is_caught = icmp eq i32 %selector, %wanted
  br i1 %is_caught, label %end, label %onward
onward:
  resume { ptr, i32 } %exception
end:
  ret void
}
