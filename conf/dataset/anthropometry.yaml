# Undernutrition from any table of children with their age, sex, weight and height, such as a SMART survey.
defaults:
  - table
  - _self_

who: children
anthropometry:
  age: age
  age_unit: months
  sex: sex
  weight: weight
  height: height
  position: null
  oedema: null
extras: [ciaf_group, who_haz, who_waz, who_whz, who_flag]

# Other measures of the child's size, and z-scores and flags that the file already has.
gives_away: ["haz*", "waz*", "whz*", "wlz*", "laz*", "baz*", "*muac*", "*bmi*", "*edema*", "*stunt*", "*wast[ei][dn]*",
             "underweight*", "ciaf*", "flag*", head, tri, sub, clenhei,
             zlen, zwei, zwfl, zhc, zac, zts, zss, flen, fwei, fwfl, fhc, fac, fts, fss]

# `anthropometry` adds the who_ columns.
outcome: ciaf
outcomes:
  ciaf: {event: who_ciaf, label: "stunted, wasted or underweight"}
  stunting: {event: who_stunting, label: stunted}
  wasting: {event: who_wasting, label: wasted}
  underweight: {event: who_underweight, label: underweight}
  ciaf_b: {event: wasting and not stunting and not underweight, label: wasted only, among: &all not blank(ciaf)}
  ciaf_c: {event: wasting and underweight and not stunting, label: wasted and underweight only, among: *all}
  ciaf_d: {event: wasting and underweight and stunting, label: "stunted, wasted and underweight", among: *all}
  ciaf_e: {event: stunting and underweight and not wasting, label: stunted and underweight only, among: *all}
  ciaf_f: {event: stunting and not underweight and not wasting, label: stunted only, among: *all}
  ciaf_y: {event: underweight and not stunting and not wasting, label: underweight only, among: *all}

variables:
  ciaf_group: {label: CIAF group, source: who_ciaf_group}
