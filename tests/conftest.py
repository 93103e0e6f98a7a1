import os
import shutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from surveyrisk.cli import main
from surveyrisk.data.sample import Sample

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DVC_NO_ANALYTICS="1")
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["XDG_STATE_HOME"] = (STATE_DIRECTORY := TemporaryDirectory()).name  # For the fit cache's key.
settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

CHROMIUM_FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="session")
def reference():
    """Return the directory of real surveys and published answers."""
    directory = os.environ.get("SURVEYRISK_REFERENCE_DATA")
    if not directory:
        pytest.skip("SURVEYRISK_REFERENCE_DATA is not set")
    return Path(directory).resolve()


@pytest.fixture
def surveyrisk(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command in an empty directory and returns its stdout, or with `fails` its error."""
    monkeypatch.chdir(tmp_path)
    import_module("mlflow")  # Commands then track in this process, instead of each starting a worker.

    def run_command(*arguments, fails=False):
        capsys.readouterr()
        if not fails:
            main([str(argument) for argument in arguments])
            return capsys.readouterr().out
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        assert exit_info.value.code != 0
        return capsys.readouterr().err.strip()

    return run_command


@pytest.fixture(scope="module")
def browser(request):
    """Yield a headless browser: Chromium, or the one that an indirect parameter names, `chromium` or `firefox`."""
    from selenium import webdriver

    name = getattr(request, "param", "chromium")
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    program, driver_name = shutil.which(name), "chromedriver" if name == "chromium" else "geckodriver"
    # Given no driver, Selenium would download one.
    if not (program and (driver_program := shutil.which(driver_name))):
        pytest.skip(f"{name} or {driver_name} is not installed")
    options.binary_location = program
    options.add_argument("--headless")
    if name == "firefox":
        driver = webdriver.Firefox(options, webdriver.FirefoxService(driver_program))
    else:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in [*CHROMIUM_FLAGS, *["--no-sandbox"] * is_root]:
            options.add_argument(flag)
        driver = webdriver.Chrome(options, webdriver.ChromeService(driver_program))
    with driver:
        driver.set_window_size(1600, 1000)
        yield driver


@pytest.fixture(scope="session")
def make_sample():
    """Return a function that creates a small simulated Sample in which `age` and `wealth` carry the signal."""

    def create_sample(rows=600, clusters=60, seed=0):
        rng = np.random.default_rng(seed)
        cluster = np.arange(rows) % clusters
        wealth = rng.integers(0, 3, rows)
        age = rng.normal(size=rows)
        risk = 1 / (1 + np.exp(-(age - 0.8 * wealth + 0.2)))
        predictors = {
            "age": age,
            "wealth": pd.Categorical.from_codes(wealth, ["poor", "middle", "rich"]),
            "visits": np.where(rng.random(rows) < 0.1, np.nan, rng.poisson(3, rows)),
            "radio": pd.Categorical.from_codes(rng.integers(-1, 2, rows), ["no", "yes"]),
        }
        return Sample(
            name="simulated",
            predictors=pd.DataFrame(predictors),
            outcomes=pd.DataFrame({"missed": (rng.random(rows) < risk).astype(float)}),
            weight=rng.uniform(0.5, 2, clusters)[cluster],
            cluster=cluster,
            cluster_stratum=np.arange(clusters) % 3,
            row=np.arange(rows),
            area=pd.Categorical.from_codes(cluster % 12, [f"district {number}" for number in range(12)]),
            period=pd.Categorical.from_codes(cluster * 3 // clusters, ["2010", "2015", "2020"], ordered=True),
            roles={"weight": "w", "cluster": "psu", "stratum": "s", "area": "district", "period": "year"},
            simulated=True,
        )

    return create_sample


@pytest.fixture(scope="session")
def sample(make_sample):
    return make_sample()
