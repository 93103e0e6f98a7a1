# Missed vaccines in a DHS children's file (KR). Published coverage is 1 - each estimate.
defaults:
  - dhs
  - _self_

name: dhs_vaccines
expects: a DHS children's file (KR)
who: living children aged 12-23 months
population: b5 == 1 and 12 <= age_months <= 23

outcome: all_basic
outcomes:
  bcg: {event: "h2 not in [1, 2, 3]", label: not vaccinated with BCG, among: asked}
  dpt1: {event: dpt_doses < 1, label: without a first DPT dose, among: asked}
  dpt3: {event: dpt_doses < 3, label: without three DPT doses, among: asked}
  polio1: {event: polio_doses < 1, label: without a first polio dose, among: asked}
  polio3: {event: polio_doses < 3, label: without three polio doses, among: asked}
  measles: {event: measles_doses < 1, label: not vaccinated against measles, among: asked}
  pcv3: {event: pcv_doses < 3, label: without three pneumococcal doses, among: asked}
  rotavirus2: {event: rotavirus_doses < 2, label: without two rotavirus doses, among: asked}
  hepb3: {event: hepb_doses < 3, label: without three hepatitis B doses, among: asked}
  # The second dose is due in the second year: published estimates are for children aged 24-35 months.
  measles2: {event: "(h9 in [1, 2, 3]) + (h9a in [1, 2, 3]) < 2", label: without a second measles dose, among: 24 <= age_months <= 35}
  all_basic: {event: bcg or dpt3 or polio3 or measles, label: missing a basic vaccine, among: asked}
  zero_dose: {event: dpt1, label: without any DPT dose, among: asked}
  dpt_dropout: {event: dpt3, label: dropped out between DPT 1 and DPT 3, among: not dpt1}
  polio_dropout: {event: polio3, label: dropped out between polio 1 and polio 3, among: not polio1}
  measles_dropout: {event: measles, label: dropped out between DPT 1 and measles, among: not dpt1}
  # By card, as DHS defines it: vaccinated, by any source, and with a card seen; over all children.
  no_card: {event: h1 != 1, label: without a vaccination card seen, among: asked}
  bcg_card: {event: no_card or bcg, label: without BCG on a card, among: asked}
  dpt3_card: {event: no_card or dpt3, label: without three DPT doses on a card, among: asked}
  polio3_card: {event: no_card or polio3, label: without three polio doses on a card, among: asked}
  measles_card: {event: no_card or measles, label: without a measles dose on a card, among: asked}
  all_basic_card:
    event: no_card or all_basic
    label: missing a basic vaccine on a card
    among: asked
vaccines: [bcg, dpt1, dpt3, polio3, measles, pcv3, rotavirus2, hepb3]

predictors: [v024, v025, v106, v130, v157, v158, v159, v190, v701, v714,
             b4, v151, v012, v136, v152, v201, v212, bord, m14]
# The card, every dose with its dates, and vitamin A, which is given at the same visits.
gives_away: ["h[0-9]", "h[0-9][admy]", "h9a[dmy]", h10, "h3[34]", "h3[34][dmy]", "h[56][0-9]", "h[56][0-9][dmy]"]

variables:
  # Recent surveys ask only about children under 3, so an older child's empty cell is not a no.
  asked: {formula: age_months < 36 or h1 != 9}
  h1:
    label: Vaccination card
    codes: {0: no card, 1: "yes, seen", 2: "yes, not seen", 3: no longer has card, 9: missing}
    blank: 9
  # DHS counts "don't know" and "missing" as not vaccinated, so they are answers here.
  h2: &dose
    label: BCG
    codes:
      0: "no"
      1: vaccination date on card
      2: reported by mother
      3: vaccination marked on card
      8: "don't know"
      9: missing
    blank: 9
  h3: {<<: *dose, label: DPT 1}
  h4: {<<: *dose, label: Polio 1}
  h5: {<<: *dose, label: DPT 2}
  h6: {<<: *dose, label: Polio 2}
  h7: {<<: *dose, label: DPT 3}
  h8: {<<: *dose, label: Polio 3}
  h9: {<<: *dose, label: Measles}
  h9a: {<<: *dose, label: Measles 2}
  h9a_if_asked: {<<: *dose, label: Measles 2, source: h9a, formula: "0"}
  h54: {<<: *dose, label: PCV 1}
  h55: {<<: *dose, label: PCV 2}
  h56: {<<: *dose, label: PCV 3}
  h57: {<<: *dose, label: Rotavirus 1}
  h58: {<<: *dose, label: Rotavirus 2}
  h61: {<<: *dose, label: Hepatitis B 1}
  h62: {<<: *dose, label: Hepatitis B 2}
  h63: {<<: *dose, label: Hepatitis B 3}
  # Doses are counted, whichever line of the card they are on.
  dpt_doses:
    formula: (h3 in [1, 2, 3]) + (h5 in [1, 2, 3]) + (h7 in [1, 2, 3])
  polio_doses:
    formula: (h4 in [1, 2, 3]) + (h6 in [1, 2, 3]) + (h8 in [1, 2, 3])
  pcv_doses:
    formula: (h54 in [1, 2, 3]) + (h55 in [1, 2, 3]) + (h56 in [1, 2, 3])
  rotavirus_doses:
    formula: (h57 in [1, 2, 3]) + (h58 in [1, 2, 3])
  hepb_doses:
    formula: (h61 in [1, 2, 3]) + (h62 in [1, 2, 3]) + (h63 in [1, 2, 3])
  measles_doses:
    formula: (h9 in [1, 2, 3]) + (h9a_if_asked in [1, 2, 3])
