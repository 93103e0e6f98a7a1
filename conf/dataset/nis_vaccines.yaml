# Missed vaccines in the CDC's National Immunization Survey-Child public-use files, by providers' records.
# Published coverage is 1 - each estimate.
kind: table
name: nis_vaccines
path: ???
expects: an NIS-Child public-use file
who: children aged 19-35 months with provider data
population: PROVWT_D > 0

outcome: series
outcomes:
  measles: {event: P_UTDMCV == 0, label: not vaccinated against measles}
  mmr: {event: P_UTDMMX == 0, label: without an MMR dose}  # what CDC publishes
  dpt3: {event: P_UTDTP3 == 0, label: without three DTaP doses}
  dpt4: {event: P_UTDTP4 == 0, label: without four DTaP doses}
  polio3: {event: P_UTDPOL == 0, label: without three polio doses}
  hepb3: {event: P_UTDHEP == 0, label: without three hepatitis B doses}
  hib: {event: P_UTDHIB_ROUT_S == 0, label: without the full Hib series}
  pcv4: {event: P_UTDPCV == 0, label: without four pneumococcal doses}
  rotavirus: {event: P_UTDROT_S == 0, label: without the full rotavirus series}
  varicella: {event: P_U12VRC == 0, label: not vaccinated against varicella}
  series: {event: P_UTD431H314_ROUT_S == 0, label: missing a dose of the seven-vaccine series}
  zero_dose: {event: P_NUMDTP == 0, label: without any DTaP dose}
  dpt_dropout: {event: dpt4, label: dropped out between DTaP 1 and DTaP 4, among: not zero_dose}
vaccines: [measles, dpt4, polio3, hepb3, hib, pcv4, rotavirus, varicella]

weight: PROVWT_D
cluster: SEQNUMHH
stratum: STRATUM
area: STATE
period: YEAR

predictors: [AGEGRP, SEX, RACEETHK, FRSTBRN, CBF_01, CWIC_01, EDUC1, MARITAL2, C5R, LANGUAGE, CHILDNM, C1R,
             INCPOV1, INCPORAR, RENT_OWN, MOBIL_I, CEN_REG, STATE]
# Providers' counts and flags, and the ages at each shot in months and in days.
gives_away: ["P_*", "PU*", "U?D_HEP", "HEP_*", "*[1-9]_AGE", "D*[1-9]", "X*TY[1-9]"]

variables:
  # The weight and the stratum are named after the year's sampling frame.
  PROVWT_D: {label: Provider weight, kind: number, source: [PROVWT_D, PROVWT_C, PROVWT]}
  STRATUM:
    kind: category
    source: [STRATUM, STRATUM_D, ESTIAP, ESTIAP06, ESTIAP07, ESTIAP08, ESTIAP09, ESTIAP10, ESTIAP11,
             ESTIAP12, ESTIAP13, ESTIAP14, ESTIAP15, ESTIAP16, ESTIAP17, ESTIAP18, ESTIAP19, ESTIAP20,
             ESTIAP21, ESTIAP22, ESTIAP23, ESTIAP24, ESTIAP25, ESTIAP26]
  YEAR: {label: Year}
  P_UTDMCV: &flag {codes: {0: not UTD, 1: UTD}}
  P_UTDMMX: *flag
  P_UTDTP3: *flag
  P_UTDTP4: *flag
  P_UTDPOL: *flag
  P_UTDHEP: *flag
  P_UTDHIB_ROUT_S: *flag
  P_UTDPCV: *flag
  P_UTDROT_S: *flag
  P_U12VRC: *flag
  P_UTD431H314_ROUT_S: *flag
  P_NUMDTP: {kind: number, missing: &unknown {77: "don't know", 99: refused}}
  AGEGRP: {label: Child's age, codes: {1: 19 - 23 months, 2: 24 - 29 months, 3: 30 - 35 months}}
  SEX: {label: Child's sex, codes: {1: male, 2: female}}
  RACEETHK:
    label: Race and ethnicity
    codes: {1: Hispanic, 2: non-Hispanic White only, 3: non-Hispanic Black only, 4: non-Hispanic other + multiple race}
  FRSTBRN: {label: First born, codes: {1: "no", 2: "yes"}, missing: *unknown}
  CBF_01: {label: Ever breastfed, codes: {1: "yes", 2: "no"}, missing: *unknown}
  CWIC_01: {label: Ever received WIC benefits, codes: {1: "yes", 2: "no", 3: never heard of WIC}, missing: *unknown}
  EDUC1:
    label: Mother's education
    codes: {1: < 12 years, 2: 12 years, 3: "> 12 years, non-college grad", 4: college grad}
    missing: *unknown
  MARITAL2: {label: Mother's marital status, codes: {1: married, 2: not married}}
  C5R:
    label: Respondent
    codes: {1: mother or female guardian, 2: father or male guardian, 3: grandparent, 4: other family member/friend}
    missing: *unknown
  LANGUAGE: {label: Language of the interview, codes: {1: English, 2: Spanish, 3: other}}
  CHILDNM: {label: Children in the household, codes: {1: one, 2: two or three, 3: four or more}, missing: *unknown}
  C1R: {label: Household size, kind: number}
  INCPOV1:
    label: Poverty status
    codes: {1: "above poverty, > $75K", 2: "above poverty, <= $75K", 3: below poverty, 4: unknown}
  INCPORAR: {label: Income to poverty ratio, kind: number}
  RENT_OWN: {label: Home, codes: {1: owned or being bought, 2: rented, 3: other arrangement}, missing: *unknown}
  MOBIL_I:
    label: Moved since birth
    codes: {1: moved from different state, 2: did not move from different state}
    missing: *unknown
  CEN_REG: {label: Census region, codes: {1: Northeast, 2: Midwest, 3: South, 4: West}}
  STATE:
    label: State
    codes: {
      1: Alabama, 2: Alaska, 4: Arizona, 5: Arkansas, 6: California, 8: Colorado, 9: Connecticut,
      10: Delaware, 11: District of Columbia, 12: Florida, 13: Georgia, 15: Hawaii, 16: Idaho,
      17: Illinois, 18: Indiana, 19: Iowa, 20: Kansas, 21: Kentucky, 22: Louisiana, 23: Maine,
      24: Maryland, 25: Massachusetts, 26: Michigan, 27: Minnesota, 28: Mississippi, 29: Missouri,
      30: Montana, 31: Nebraska, 32: Nevada, 33: New Hampshire, 34: New Jersey, 35: New Mexico,
      36: New York, 37: North Carolina, 38: North Dakota, 39: Ohio, 40: Oklahoma, 41: Oregon,
      42: Pennsylvania, 44: Rhode Island, 45: South Carolina, 46: South Dakota, 47: Tennessee, 48: Texas,
      49: Utah, 50: Vermont, 51: Virginia, 53: Washington, 54: West Virginia, 55: Wisconsin, 56: Wyoming,
      66: Guam, 72: Puerto Rico, 78: U.S. Virgin Islands}
