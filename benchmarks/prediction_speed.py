"""Time `predict` and the served model, for speed.py."""

import os
import signal
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from measurement import time_command, time_process

ROW_COUNT, PREDICTOR_COUNT = 1_000_000, 40
DATASET = ["dataset=simulated_survey", f"dataset.predictors={PREDICTOR_COUNT}"]
MODEL_DIRECTORY = "outputs/train/model"


def measure_prediction(parent_directory):
    """Yield the title, seconds and peak memory in MB of each measurement, as text."""
    directory = Path(parent_directory, "scoring").resolve()
    directory.mkdir(exist_ok=True)
    time_command(["train", *DATASET, "dataset.rows=20000"], directory)
    time_in_subprocess(write_inputs, directory)
    size = f"{ROW_COUNT:,} x {PREDICTOR_COUNT}"
    for title, overrides in {
        "`predict`, 10,000 rows, the champion": ["input=small.csv"],
        f"`predict`, {size}, the champion": ["input=large.csv"],
        f"`predict`, {size}, a directory": ["input=large.csv", f"model_uri={MODEL_DIRECTORY}"],
    }.items():
        seconds, _, peak_memory = time_command(["predict", *overrides], directory)
        yield title, f"{seconds:.1f}", f"{peak_memory:.0f}"
    seconds, _, peak_memory = time_in_subprocess(predict_with_boosters, directory)
    yield "pandas reads that file and the bare boosters score it", f"{seconds:.1f}", f"{peak_memory:.0f}"
    lines = (directory / "small.csv").read_bytes().splitlines(keepends=True)
    with serve_model(directory / MODEL_DIRECTORY) as url:
        for row_count in (1, 10_000):
            request = urllib.request.Request(
                url, b"".join(lines[: row_count + 1]), {"Content-Type": "text/csv"}
            )
            seconds = statistics.median(time_request(request) for _ in range(7))
            yield f"served, {row_count:,} in a request", f"{seconds:.3f}", ""


def time_in_subprocess(function, directory):
    """Return the Usage of a function of this module, run in a new process."""
    return time_process([sys.executable, Path(__file__).resolve(), function.__name__], directory)


def write_inputs():
    """Write the two CSV files to score, and the model's boosters for `predict_with_boosters`."""
    import pickle

    from surveyrisk.cli.compose import compose_settings
    from surveyrisk.config.train import TrainSettings
    from surveyrisk.data.load import load_sample
    from surveyrisk.models.ensembles import iter_components
    from surveyrisk.models.saved import SavedModel
    from surveyrisk.report.writers.csv import write_csv

    overrides = [*DATASET, f"dataset.rows={ROW_COUNT}", "dataset.seed=1"]
    predictors = load_sample(compose_settings(TrainSettings, "train", overrides).dataset).predictors
    write_csv(predictors, "large.csv")
    write_csv(predictors.head(10_000), "small.csv")
    model = SavedModel.load(MODEL_DIRECTORY)
    boosters = [component.learner.booster for component in iter_components(model.pipeline)]
    Path("boosters.pickle").write_bytes(pickle.dumps((model.encoder.levels_, boosters)))


def predict_with_boosters():
    """Score large.csv with the boosters alone, as a lower bound: no input checks, no output and no surveyrisk."""
    import pickle

    import numpy as np
    import pandas as pd
    import xgboost

    levels_by_column, boosters = pickle.loads(Path("boosters.pickle").read_bytes())
    dtypes = {name: pd.CategoricalDtype(levels) for name, levels in levels_by_column.items() if levels}
    frame = pd.read_csv("large.csv", dtype=dtypes)
    columns = [
        frame[name].cat.codes.replace(-1, np.nan) if name in dtypes else frame[name]
        for name in levels_by_column
    ]
    matrix = np.column_stack([column.to_numpy(np.float32) for column in columns])
    for booster in boosters:
        if isinstance(booster, xgboost.Booster):
            booster.set_param("nthread", os.cpu_count())
            booster.inplace_predict(matrix)
        else:
            booster.predict(matrix, num_threads=os.cpu_count())


@contextmanager
def serve_model(model_directory):
    """Run MLflow's scoring server on a free loopback port, and yield its URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with subprocess.Popen(
        ["mlflow", "models", "serve", "-m", model_directory, "--env-manager", "local", "--port", str(port)],
        cwd=model_directory.parent,
        env=os.environ | {"PATH": path, "MLFLOW_DISABLE_TELEMETRY": "true"},
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/ping"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/invocations"
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def time_request(request):
    start_time = time.perf_counter()
    with urllib.request.urlopen(request) as response:
        response.read()
    return time.perf_counter() - start_time


if __name__ == "__main__":
    {"write_inputs": write_inputs, "predict_with_boosters": predict_with_boosters}[sys.argv[1]]()
