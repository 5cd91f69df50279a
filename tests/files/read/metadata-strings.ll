; test: opt
!named = !{!0, !1}
!0 = !DITemplateValueParameter(tag: DW_TAG_GNU_template_template_param, name: "T", value: !"vector")
!1 = !DIMacro(type: DW_MACINFO_define, line: 1, name: "N", value: "1")
