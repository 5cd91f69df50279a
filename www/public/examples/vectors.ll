; The first loop becomes vectors. The
; second would add the floats in
; another order, so it does not.

define float @scale_and_sum(ptr %out, ptr %in, i64 %count) {
entry:
  br label %scale

scale:
  %i = phi i64 [ 0, %entry ], [ %i.next, %scale ]
  %from = getelementptr inbounds float, ptr %in, i64 %i
  %old = load float, ptr %from
  %new = fmul float %old, 2.5
  %to = getelementptr inbounds float, ptr %out, i64 %i
  store float %new, ptr %to
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %i.next, %count
  br i1 %more, label %scale, label %add

add:
  %j = phi i64 [ 0, %scale ], [ %j.next, %add ]
  %sum = phi float [ 0.0, %scale ], [ %total, %add ]
  %at = getelementptr inbounds float, ptr %out, i64 %j
  %term = load float, ptr %at
  %total = fadd float %sum, %term
  %j.next = add nuw nsw i64 %j, 1
  %again = icmp ne i64 %j.next, %count
  br i1 %again, label %add, label %done

done:
  ret float %total
}
