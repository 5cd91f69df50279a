; Apple's library has other names, and takes a half as its bits.
; test: llc -mtriple=x86_64-apple-macosx14.0.0 -mcpu=penryn
; exits: 102
@two = global half 2.0
@two_and_a_half = global double 2.5

define i32 @main() nounwind {
  %half = load half, ptr @two
  %float = fpext half %half to float
  %hundred = call float @llvm.exp10(float %float)
  %double = load double, ptr @two_and_a_half
  %even = call double @llvm.roundeven(double %double)
  %narrow = fptrunc double %even to half
  %a = fptosi float %hundred to i32
  %b = fptosi half %narrow to i32
  %sum = add i32 %a, %b
  ret i32 %sum
}
