# The base of all DHS recipes. With an outcome and predictors of your own, it reads any KR, IR or PR file.
kind: table
path: ???

weight: v005
cluster: v021
stratum: strata
area: v024
extras: [residence]
survey_strata:  # the exceptions to v022, as the DHS Program lists them
  variable: strata
  survey: v000
  columns:
    v023:
      [AL5, AM4, AZ5, BD5, BF3, BJ4, CI3, CM4, EG2, ET4, GA3, GH3, GN3, ID2, ID3, KE2, KE3, KK3, KM6, KY3, LB6,
       MB4, MD3, MD4, ML3, MW2, MZ3, NG3, NG4, NM4, PE5, TR3, TR4, TR6, TZ2, UG3, UZ3, ZM3, ZW3, ZW4, ZZ6]
    v023 x v025:
      [BF4, BO4, BR2, BR3, DR2, GH4, GN4, GU3, HN5, JO5, KE4, MA4, ML4, ML5, MW4, MZ4, NC3, NC4, NI5, NP4, NP5,
       NP6, PE2, PE3, PH2, PH3, PH4, PK5, PK6, RW4, RW6, TR2]
    v024 x v025:
      [BD4, BJ3, BJ6, CD5, CF3, CG5, CO2, CO3, DR3, DR4, DR5, EG3, EG4, GH2, GY4, HT4, HT5, IA2, IA3, ID4, ID5,
       JO2, JO3, KM3, LS4, LS5, MA2, MD2, NG2, NI2, NI3, NM2, NM5, PE4, PH5, PK2, PY2, RW2, SN4, ST5, SZ5, TD4,
       TG3, TR5, TZ3, UA5, UG4, UG5, UG6, VNT, YE2, ZA3, ZM2, ZM4, ZW, ZW5]
    v101 x v102:
      [BF2, BR, BU, CO, DR, EC, EG, ES, GH, GU, ID, KE, LB, LK, MA, ML, MX, OS, PE, SD, SN, TG, TH, TN, TT, UG]
  undocumented: [BD3, BO, BO3, CM2, CM3, CO4, HT3, KH4, KH5, LB5, NP3, SN2]

# Older files declare no missing values, so the variables do. A variable with several sources takes the first that
# has values in the file; the hv ones are the PR file's.
variables:
  v005: {label: Sample weight, kind: number, source: [v005, hv005]}
  v021: {label: Cluster, kind: category, source: [v021, hv021, v001, hv001]}
  v000: {label: Survey, kind: category, source: [v000, hv000]}
  strata: {label: Stratum, kind: category, source: [v022, hv022, v023, hv023]}
  v022: {label: Stratum, kind: category, source: [v022, hv022]}
  v023: {label: Sample domain, kind: category, source: [v023, hv023]}
  v101: {label: Region, kind: category, source: [v101, v024, hv024]}
  v102: {label: Residence, kind: category, source: [v102, v025, hv025]}
  v024: {label: Region, kind: category, public: true, source: [v024, hv024]}
  v025: &residence {label: Residence, source: [v025, hv025], codes: {1: urban, 2: rural}}
  residence: *residence

  v012: {label: Mother's age, kind: number}
  v106:
    label: Mother's education
    source: [v106, hc61]
    codes: &education {0: no education, 1: primary, 2: secondary, 3: higher, 8: "don't know"}
    missing: &nine {9: missing}
  v130: {label: Religion, kind: category, public: true, missing: {99: missing}}
  v133: {label: Years of education, kind: number, missing: {97: inconsistent, 98: "don't know", 99: missing}}
  v136: {label: Household size, kind: number, source: [v136, hv009]}
  v151: {label: Sex of household head, source: [v151, hv219], codes: &sex {1: male, 2: female}, missing: *nine}
  v152:
    label: Age of household head
    kind: number
    source: [v152, hv220]
    missing: &unknown {98: "don't know", 99: missing}
  v157:
    label: Reads a newspaper
    codes: &often {0: not at all, 1: less than once a week, 2: at least once a week, 3: almost every day}
    missing: *nine
  v158: {label: Listens to the radio, codes: *often, missing: *nine}
  v159: {label: Watches television, codes: *often, missing: *nine}
  v190:
    label: Wealth
    source: [v190, hv270]
    codes: {1: poorest, 2: poorer, 3: middle, 4: richer, 5: richest}
  v113: {label: Drinking water, kind: category, public: true, source: [v113, hv201], missing: {99: missing}}
  v116: {label: Toilet, kind: category, public: true, source: [v116, hv205], missing: {99: missing}}
  v201: {label: Children ever born, kind: number}
  v212: {label: Mother's age at first birth, kind: number}
  v218: {label: Living children, kind: number}
  v384a: {label: Heard of family planning on the radio, codes: &yes_no {0: "no", 1: "yes"}, missing: *nine}
  v384b: {label: Saw family planning on television, codes: *yes_no, missing: *nine}
  v445:
    label: Mother's body mass index x 100
    kind: number
    missing: {9998: flagged cases, 9999: missing}
    valid: [1200, 6000]
  v502:
    label: Union
    codes:
      0: never in union
      1: currently in union/living with a man
      2: formerly in union/living with a man
    missing: *nine
  v511: {label: Age at first union, kind: number, missing: *unknown, blank: not applicable}
  v701: {label: Husband's education, codes: *education, missing: *nine, blank: not applicable}
  v714: {label: Mother works, codes: *yes_no, missing: *nine}

  b4: {label: Child's sex, source: [b4, hc27], codes: *sex}
  b5: {label: Child is alive, codes: *yes_no}
  b11: {label: Months since the previous birth, kind: number, blank: not applicable}
  bord: {label: Birth order, kind: number, source: [bord, hc64], missing: {99: missing}}
  age_months: {label: Child's age in months, kind: number, source: [b19, hc1], formula: v008 - b3}
  m14:
    label: Antenatal visits
    kind: number
    codes: {0: no antenatal visits}
    missing: *unknown
    blank: not applicable  # asked only about the last birth
  m18:
    label: Size at birth
    codes: {1: very large, 2: larger than average, 3: average, 4: smaller than average, 5: very small, 8: "don't know"}
    missing: *nine
  m19:
    label: Birth weight in grams
    kind: number
    missing: {9996: not weighed at birth, 9998: "don't know", 9999: missing}
    valid: [0, 9000]
