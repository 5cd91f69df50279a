; test: opt
define float @f(float %x) {
  %y = fadd float %x, 0.1
  ret float %y
}
