# The pipeline that `surveyrisk init` writes, with the `hybrid` stage added. See docs/dvc.md.
# The MLflow store is no stage's output: DVC deletes those before it runs a stage.
stages:
  configure:
    desc: Writes each stage's resolved settings, and the installed version, so that a change reruns only what it affects.
    cmd: surveyrisk stage configure
    always_changed: true  # DVC cannot watch an installed package.
    params:
      - params.yaml:
    deps: [conf]
    outs: [prepared/settings]

  raw:
    desc: Writes out a packaged survey. Your own files go beside it in data/, with `dvc add`.
    cmd: surveyrisk stage raw
    deps: [prepared/settings/data.json, prepared/settings/version.json]
    outs: [data/packaged]

  prepare:
    desc: Reads, filters, codes and checks the data once, for every model.
    cmd: surveyrisk stage prepare
    deps: [data, prepared/settings/data.json, prepared/settings/version.json]
    outs: [prepared/sample]

  train:
    matrix:
      model: ${models}
    cmd: surveyrisk stage train ${item.model}
    deps:
      - prepared/sample
      - prepared/settings/models/${item.model}.json
      - prepared/settings/version.json
    outs:
      - outputs/dvc/train/${item.model}
      - outputs/dvc/roc/${item.model}.csv
      - outputs/dvc/precision_recall/${item.model}.csv
      - outputs/dvc/calibration/${item.model}.csv
    metrics:
      - outputs/dvc/metrics/${item.model}.json

  hybrid:
    desc: Trains with HDBSCAN and unsupervised-forest features, and logs F2 at 0.20.
    cmd: surveyrisk stage hybrid
    deps: [data, prepared/settings/hybrid.json, prepared/settings/version.json]
    outs: [outputs/dvc/hybrid]
    metrics: [outputs/dvc/hybrid.json]

  register:
    desc: Compares the models on their cached fits, and registers the winner.
    cmd: surveyrisk stage register
    deps:
      - prepared/sample
      - prepared/settings/register.json
      - prepared/settings/version.json
      - outputs/dvc/metrics
    outs: [outputs/dvc/register]
    metrics: [outputs/dvc/winner.json]

plots:
  - outputs/dvc/roc:
      template: simple
      x: false_positive_rate
      y: sensitivity
      x_label: 1 - specificity
  - outputs/dvc/precision_recall:
      template: simple
      x: sensitivity
      y: ppv
      x_label: recall (sensitivity)
      y_label: precision (PPV)
  - outputs/dvc/calibration:
      template: linear
      x: predicted
      y: observed
      x_label: mean predicted risk
      y_label: observed prevalence
