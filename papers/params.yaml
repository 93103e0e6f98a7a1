# The runs behind docs/studies.md. Each writes to outputs/papers/NAME, which `{output}` stands for.
# A run is skipped if a path in its command matches no file. docs/studies.md lists the files of papers/data.
runs:
  measles_uptake: >-
    surveyrisk compare study=measles_uptake register=false output={output}
  measles_uptake_simulated: >-
    surveyrisk compare study=measles_uptake register=false output={output} dataset=simulated_survey
  measles_uptake_dhs: >-
    surveyrisk compare study=measles_uptake register=false output={output} dataset=dhs_measles
    dataset.path=papers/data/dhs_model/ZZKR62FL.DTA
  measles_uptake_nis: >-
    surveyrisk compare study=measles_uptake register=false output={output} dataset=nis_measles
    dataset.path=papers/data/nis_child/NISPUF*.csv.gz

  outbreak: >-
    surveyrisk compare study=outbreak register=false output={output}
  outbreak_us: >-
    surveyrisk compare study=outbreak register=false output={output} dataset=us_measles
    dataset.path=papers/data/us_measles

  undernutrition: >-
    surveyrisk compare study=undernutrition register=false output={output}
  undernutrition_dhs: >-
    surveyrisk compare study=undernutrition register=false output={output} dataset=dhs_undernutrition
    dataset.path=papers/data/dhs_model/ZZKR62FL.DTA

  contraception: >-
    surveyrisk compare study=contraception register=false output={output}
  contraception_simulated: >-
    surveyrisk compare study=contraception register=false output={output} dataset=simulated_survey
  contraception_dhs: >-
    surveyrisk compare study=contraception register=false output={output} dataset=dhs_contraception
    dataset.path=papers/data/dhs_model/ZZIR62FL.DTA

  target: >-
    surveyrisk target output={output}
  target_dhs: >-
    surveyrisk target output={output} dataset=dhs_vaccines dataset.path=papers/data/dhs_model/ZZKR62FL.DTA
  target_nis: >-
    surveyrisk target output={output} dataset=nis_vaccines dataset.path=papers/data/nis_child/NISPUF*.csv.gz
  target_who: >-
    surveyrisk target output={output} coverage.path=papers/data/outbreak_reports/wuenic_coverage.csv
    documents.path=papers/data/outbreak_reports/documents.csv.gz
    documents.labels=papers/data/outbreak_reports/labels.csv
  ranker: >-
    python benchmarks/ranker_accuracy.py papers/data/outbreak_reports --output {output}
