; test: llc -O2 -mtriple=x86_64-pc-windows-gnu
@_ZTIi = external constant ptr
declare i32 @__gxx_personality_seh0(...)
declare void @work(ptr)

define i32 @catches() personality ptr @__gxx_personality_seh0 {
  %buffer = alloca [5000 x i8]
  invoke void @work(ptr %buffer) to label %done unwind label %pad
done:
  ret i32 0
pad:
  %thrown = landingpad { ptr, i32 } catch ptr @_ZTIi
  %selector = extractvalue { ptr, i32 } %thrown, 1
  ret i32 %selector
}
