import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.data.splits import make_folds
from surveyrisk.training import cross_validation, fit_cache, task_runner
from surveyrisk.training.cross_validation import cross_validate
from surveyrisk.training.task_runner import TaskRunner, open_task_runner

BIN_DIRECTORY = Path(sys.executable).parent
COMMAND = [
    "train",
    "dataset=simulated_survey",
    "dataset.rows=1000",
    "dataset.areas=3",
    "model=lgb",
    "workers=1",
]
LOGISTIC = Candidate.from_options("logistic")


@pytest.fixture
def fitted_folds(monkeypatch):
    """A list to which each fold is appended when this process fits it."""
    folds, fit_fold = [], cross_validation.fit_fold
    monkeypatch.setattr(cross_validation, "fit_fold", lambda *args: folds.append(args[2]) or fit_fold(*args))
    return folds


@contextmanager
def start_process(*command, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("wait_until timed out after two minutes")


def test_interrupted_command_resumes_and_gives_the_uninterrupted_result(surveyrisk, fitted_folds):
    def count_cached_fits():
        return len(list(Path(".surveyrisk/work").glob("[!.]*")))

    for count, stop_signal in enumerate([signal.SIGINT, signal.SIGKILL], start=1):
        count = max(count, count_cached_fits() + 1)
        with start_process(
            BIN_DIRECTORY / "surveyrisk",
            *COMMAND,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            wait_until(lambda count=count: count_cached_fits() >= count)
            process.send_signal(stop_signal)
            assert process.wait() in (130, -signal.SIGKILL)
        assert not Path("outputs").exists()
    cached_count = count_cached_fits()
    surveyrisk(*COMMAND, "output=resumed")
    resumed_count = len(fitted_folds)
    assert count_cached_fits() == 0
    surveyrisk(*COMMAND, "output=uninterrupted")
    assert resumed_count == (len(fitted_folds) - resumed_count) - cached_count
    assert pd.read_csv("resumed/predictions.csv").equals(pd.read_csv("uninterrupted/predictions.csv"))


@pytest.mark.parametrize("changed", ["nothing", "data", "weights", "config", "seed", "code"])
def test_changed_data_config_or_code_never_reuses_cached_fits(
    sample, tmp_path, fitted_folds, monkeypatch, changed
):
    folds = make_folds(sample, Validation(folds=2), 0)
    cross_validate(sample, LOGISTIC, folds, runner=TaskRunner(cache_directory=tmp_path / "work"))
    changes = {
        "data": {"predictors": sample.predictors.assign(age=sample.predictors.age.mask(sample.row == 0, 9))},
        "weights": {"weight": sample.weight + 1},
    }
    candidate = LOGISTIC.with_changes(model={"params": {"penalty": 2.0}}) if changed == "config" else LOGISTIC
    if changed == "code":
        monkeypatch.setattr(task_runner, "compute_code_version", lambda: "another")
    changed_sample = replace(sample, **changes.get(changed, {}))
    cross_validate(
        changed_sample,
        candidate,
        folds,
        int(changed == "seed"),
        TaskRunner(cache_directory=tmp_path / "work"),
    )
    assert len(fitted_folds) == (2 if changed == "nothing" else 4)


def test_background_tasks_share_the_limit_on_workers():
    runner, barrier, thread_ids = TaskRunner(workers=2), threading.Barrier(2, timeout=60), set()

    def square_number(number):
        thread_ids.add(threading.get_ident())
        if number in (0, 10):
            barrier.wait()  # Passes only if a task of each batch is under way at once.
        return number**2

    def run_batch(numbers):
        return list(runner.run({str(number): (square_number, (number,)) for number in numbers}).values())

    with runner.run_in_background(lambda: run_batch(range(4))) as background:
        assert run_batch(range(10, 14)) == [100, 121, 144, 169]
        assert background.result() == [0, 1, 4, 9]
    assert len(thread_ids) == 2


def test_interrupt_cancels_background_tasks_and_waits_for_none():
    runner, has_started, can_finish, calls = TaskRunner(workers=1), threading.Event(), threading.Event(), []

    def record_call(number):
        has_started.set()
        can_finish.wait(60)
        calls.append(number)

    tasks = {str(number): (record_call, (number,)) for number in range(3)}
    with pytest.raises(KeyboardInterrupt), runner.run_in_background(lambda: runner.run(tasks)) as background:
        has_started.wait(60)
        raise KeyboardInterrupt
    assert calls == []
    can_finish.set()
    assert isinstance(background.exception(60), CancelledError)
    assert calls == [0]
    with pytest.raises(CancelledError):
        runner.run(tasks)


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("executed"),)


@pytest.mark.parametrize("damage", ["truncated", "zeroed risks", "swapped", "foreign pickle", "foreign key"])
def test_damaged_or_foreign_cache_entries_are_fitted_again(
    sample, tmp_path, monkeypatch, fitted_folds, damage
):
    monkeypatch.chdir(tmp_path)
    folds = make_folds(sample, Validation(folds=2), 0)
    expected = cross_validate(sample, LOGISTIC, folds, runner=TaskRunner(cache_directory=tmp_path / "work"))
    files = sorted((tmp_path / "work").iterdir())
    contents = [file.read_bytes() for file in files]
    for file, content, other_content in zip(files, contents, contents[::-1], strict=True):
        zeroed = content
        for fit in expected.fits:
            zeroed = zeroed.replace(fit.risk.tobytes(), bytes(fit.risk.nbytes))
        with monkeypatch.context() as patch:
            patch.setattr(fit_cache, "_get_secret_key", lambda: b"the sender's")
            signed = fit_cache._compute_signature(file, payload := pickle.dumps(Payload())) + payload
        damaged = {
            "truncated": content[:100],
            "zeroed risks": zeroed,
            "swapped": other_content,
            "foreign pickle": payload,
        }
        file.write_bytes(damaged.get(damage, signed))
    risk = cross_validate(
        sample, LOGISTIC, folds, runner=TaskRunner(cache_directory=tmp_path / "work")
    ).risks.risk
    assert np.array_equal(risk, expected.risks.risk)
    assert len(fitted_folds) == 4
    assert not Path("executed").exists()


def test_dask_cluster_gives_the_local_risks_although_a_worker_is_killed(sample, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)
    candidate, folds = Candidate.from_options("lgb_xgb"), make_folds(sample, Validation(), 0)
    loopback_options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        file = tmp_path / "scheduler.json"
        stack.enter_context(
            start_process(
                BIN_DIRECTORY / "dask",
                "scheduler",
                "--port",
                "0",
                "--scheduler-file",
                file,
                *loopback_options,
            )
        )
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        command = [
            BIN_DIRECTORY / "dask",
            "worker",
            address,
            "--nthreads",
            "1",
            "--no-nanny",
            *loopback_options,
        ]
        workers = [
            stack.enter_context(start_process(*command, env=os.environ | {"OMP_NUM_THREADS": "1"}))
            for _ in range(2)
        ]
        with open_task_runner(None, address, keep=False) as runner:
            runner.client.wait_for_workers(2)
            store_result = runner._store_result
            monkeypatch.setattr(
                runner, "_store_result", lambda *args: workers[0].kill() or store_result(*args)
            )
            risks = cross_validate(sample, candidate, folds, runner=runner).risks.risk
        assert workers[0].wait() == -signal.SIGKILL
    assert np.array_equal(risks, cross_validate(sample, candidate, folds).risks.risk)
