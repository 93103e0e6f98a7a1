# Undernutrition in a DHS household members' file (PR), the source of DHS's own estimates, or in a children's file
# (KR), which has the mother's characteristics but only interviewed mothers' children.
defaults:
  - anthropometry
  - dhs
  - _self_

name: dhs_undernutrition
expects: a DHS household members' file (PR) or children's file (KR)
who: measured children under 5
# Each outcome needs only its own score, and CIAF all three.
population: present == 1 and not (blank(who_haz) and blank(who_waz) and blank(who_whz))
anthropometry: {scores: [haz, waz, whz]}
extras: [residence, ciaf_group]

predictors: [age_months, b4, bord, b11, m18, m14, v012, v106, v445, v714, v701, v159,
             v136, v151, v190, v113, v116, v025, v024]
gives_away: ["h[wc][2-9]", "h[wc]1[0-35]", "h[wc]7[0-3]"]

variables:
  present: {label: Slept here last night (PR) or is alive (KR), source: [hv103, b5], codes: {0: "no", 1: "yes"}, missing: {9: missing}}
  hw70: &score
    label: Height for age x 100
    kind: number
    source: [hw70, hc70]
    missing:
      9996: height out of plausible limits
      9997: age in days out of plausible limits
      9998: flagged cases
      9999: missing
  hw71: {<<: *score, label: Weight for age x 100, source: [hw71, hc71]}
  hw72: {<<: *score, label: Weight for height x 100, source: [hw72, hc72]}
  haz: {label: Height for age, formula: hw70 / 100}
  waz: {label: Weight for age, formula: hw71 / 100}
  whz: {label: Weight for height, formula: hw72 / 100}
