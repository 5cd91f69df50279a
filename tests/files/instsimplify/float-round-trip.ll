; test: opt -passes=instsimplify

define float @only_user(float %x) {
  %wide = fpext float %x to double
  %back = fptrunc double %wide to float
  ret float %back
}

; If the stored NaN has lost its payload, the result cannot have it.
define float @seen_halfway(float %x, ptr %p) {
  %wide = fpext float %x to double
  store double %wide, ptr %p
  %back = fptrunc double %wide to float
  ret float %back
}

define float @never_nan(float nofpclass(nan) %x, ptr %p) {
  %wide = fpext float %x to double
  store double %wide, ptr %p
  %back = fptrunc double %wide to float
  ret float %back
}
