# `dvc repro papers/dvc.yaml` runs the five studies, and rewrites the result tables of docs/studies.md.
# No output is cached: `dvc pull` would fail in a clone where these stages have not run.
stages:
  configure:
    desc: Records each run's command, the checksums of its inputs and the installed version.
    wdir: ..
    cmd: python -m papers.runs configure
    always_changed: true  # A dependency must exist, and the real data may not.
    outs:
      - prepared/papers: {cache: false}

  run:
    foreach: ${runs}
    do:
      wdir: ..
      cmd: python -m papers.runs run ${key}
      deps: [conf, "prepared/papers/${key}.json"]
      outs:
        - outputs/papers/${key}: {cache: false}

  tables:
    wdir: ..
    cmd: python -m papers.page outputs/papers docs/studies.md
    always_changed: true
    deps: [outputs/papers]
