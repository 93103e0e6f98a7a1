"""Compare surveyrisk's models with other tools on fixed folds, for speed.py.

A tool is a peer of peers.py, or a model with any overrides, such as `lgb_xgb search=thorough`. Every tool runs in a
new process, and its seconds are the wall time of the cross-validation alone: no imports, baseline or final fit.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from measurement import DATA_DIRECTORY, print_header, print_row

PEERS = ("logistic", "catboost", "grid", "flaml", "autogluon")
PEER_PACKAGES = ["autogluon.tabular[lightgbm,catboost]==1.6.*", "flaml==2.8.*", "xgboost-cpu"]
DEFAULT_TOOLS = ("lgb_xgb", "blend", *PEERS)
EXCLUDED_PEERS = {"tasks": (), "tasks_large": ("grid", "flaml")}
"""By task set, which is a directory of the reference data."""
FLAML_BUDGET_RATIO = 4
"""FLAML's time budget on a task, as a multiple of the seconds of `lgb_xgb`."""


def benchmark_peers(tools, task_sets, results_file, resume):
    """Print each task set's scores and their summary. Each result is saved to `results_file` as soon as it is known.

    With `resume`, the results that the file already has are not measured again.
    """
    if not DATA_DIRECTORY:
        sys.exit("The comparison tasks are in the reference data. Set SURVEYRISK_REFERENCE_DATA.")
    results = json.loads(results_file.read_text()) if results_file.exists() else {}
    results_file.parent.mkdir(parents=True, exist_ok=True)
    for task_set in task_sets:
        set_tools = [tool for tool in tools if tool not in EXCLUDED_PEERS[task_set]]
        set_results = results.setdefault(task_set, {})
        print_header(f"Task of `{task_set}`", *set_tools)
        for task_file in sorted((DATA_DIRECTORY / task_set).glob("*.csv")):
            task_results = set_results.setdefault(task_file.stem, {})
            for tool in set_tools:
                if not (resume and tool in task_results):
                    time_budget = FLAML_BUDGET_RATIO * task_results.get("lgb_xgb", {"seconds": 15})["seconds"]
                    task_results[tool] = measure_tool(tool, task_file, time_budget)
                    results_file.write_text(json.dumps(results, indent=2) + "\n")
            print_row(task_file.stem, *(format_cell(**task_results[tool]) for tool in set_tools))
        print_summary(set_results, set_tools)


def measure_tool(tool, task_file, time_budget):
    """Return the weighted `log_loss` and `auroc` of the out-of-fold risks of `tool`, and its `seconds`."""
    # Imported here, because a child process's peak memory starts from its parent's.
    import pandas as pd
    from sklearn.metrics import log_loss, roc_auc_score

    if tool in PEERS:
        command = ["uv", "run", "--isolated", "--no-project", "--compile-bytecode"]
        command += [f"--with={package}" for package in PEER_PACKAGES]
        command += [Path(__file__).with_name("peers.py"), tool, task_file, f"--budget={time_budget}"]
    else:
        command = [sys.executable, __file__, task_file, *f"model={tool}".split()]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        sys.exit(process.stderr)
    result = json.loads(process.stdout.splitlines()[-1])
    test_rows = pd.read_csv(task_file, usecols=["outcome", "weight", "fold"]).query("fold >= 0")
    scores = {
        name: float(metric(test_rows.outcome, result["risk"], sample_weight=test_rows.weight))
        for name, metric in {"log_loss": log_loss, "auroc": roc_auc_score}.items()
    }
    return scores | {"seconds": result["seconds"]}


def print_summary(set_results, tools):
    """Print the last row of a task set's table, then a row for each model: its worst task, and its speed."""
    import pandas as pd

    log_loss, auroc, seconds = (
        pd.DataFrame(
            {tool: {task: cells[tool][key] for task, cells in set_results.items()} for tool in tools}
        )
        for key in ("log_loss", "auroc", "seconds")
    )
    total_seconds = seconds.sum()
    cells = map(format_cell, log_loss.mean(), auroc.mean(), total_seconds, strict=True)
    print_row("**mean, mean, total**", *cells)
    if not (peers := [tool for tool in tools if tool in PEERS]):
        return
    timed_peers = [peer for peer in peers if peer != "logistic"]
    print_header(
        *("Model", "Mean log loss", "Seconds", "Worst task against its best peer"),
        *(f"Speed against {peer}" for peer in timed_peers),
    )
    for model in (tool for tool in tools if tool not in PEERS):
        excess = log_loss[model] / log_loss[peers].min(axis=1) - 1
        worst_task = excess.idxmax()
        print_row(
            f"`{model}`",
            f"{log_loss[model].mean():.4f}",
            f"{total_seconds[model]:.1f}",
            f"{excess.max():+.1%} ({worst_task}, {log_loss.loc[worst_task, peers].idxmin()})",
            *(f"{total_seconds[peer] / total_seconds[model]:.1f}x" for peer in timed_peers),
        )


def format_cell(log_loss, auroc, seconds):
    return f"{log_loss:.4f} / {auroc:.3f} / {seconds:.1f}"


def cross_validate_model(task_file, *overrides):
    """Print the out-of-fold risks of a surveyrisk model and the seconds of its cross-validation, as peers.py does."""
    from surveyrisk.cli.compose import compose_settings
    from surveyrisk.commands.study_data import load_study_data
    from surveyrisk.config.train import TrainSettings
    from surveyrisk.data.splits import make_folds
    from surveyrisk.training.cross_validation import cross_validate

    roles = [f"dataset.{role}={role}" for role in ("outcome", "weight", "cluster")]
    dataset = ["dataset=table", f"dataset.path={task_file}", *roles, "validation=predefined"]
    settings = compose_settings(TrainSettings, "train", [*dataset, *overrides])
    sample = load_study_data(settings).sample
    folds = make_folds(sample, settings.validation, settings.seed)
    start_time = time.perf_counter()
    result = cross_validate(sample, settings.candidate, folds, settings.seed)
    seconds = time.perf_counter() - start_time
    print(json.dumps({"seconds": seconds, "risk": result.risks.to_frame()["risk"].tolist()}))


if __name__ == "__main__":
    cross_validate_model(*sys.argv[1:])
