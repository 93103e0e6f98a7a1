// Defaults for the settings that MLflow's UI keeps in the browser. A choice that the user has stored takes precedence.
(scoresView) => {
  const defaults = {
    "mlflow.workflowType_v1": '"machine_learning"',
    "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": "true",
  };
  const getItem = Storage.prototype.getItem;
  Storage.prototype.getItem = function (key) {
    const stored = getItem.call(this, key);
    if (!/^MLflowLocalStorage-.*-ExperimentPage-.*-ReactComponentState$/.test(key)) {
      return stored ?? defaults[key] ?? null;
    }
    // MLflow stores its own default, which has no metric, on the first visit.
    const state = JSON.parse(stored ?? "{}");
    const showsMetric = state.selectedColumns?.some((column) => column.startsWith("metrics."));
    return showsMetric ? stored : JSON.stringify({ ...state, ...scoresView });
  };
}
