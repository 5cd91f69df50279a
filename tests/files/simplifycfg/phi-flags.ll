; test: opt -passes=simplifycfg

; The select promises what the phi did.
define float @largest(float %a, float %b) {
entry:
  %is_larger = fcmp ogt float %a, %b
  br i1 %is_larger, label %first, label %join

first:
  br label %join

join:
  %r = phi nnan nsz float [ %a, %first ], [ %b, %entry ]
  ret float %r
}
