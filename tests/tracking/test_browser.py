"""MLflow's UI, as `surveyrisk ui` serves it, in a real browser."""

import json
import socket
import subprocess
import sys
from contextlib import chdir
from importlib import import_module

import pytest
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from surveyrisk.cli import main
from surveyrisk.tracking.runs import start_run

SCORE_COLUMNS = ["log_loss", "auroc", "auprc", "f2", "threshold", "flagged"]


@pytest.fixture(scope="module")
def project(browser, tmp_path_factory):
    import_module("mlflow")  # The command then tracks in this process.
    with chdir(directory := tmp_path_factory.mktemp("project")):
        main(["compare", "models=[logistic,ridge]", "validation.folds=2", "search.trials=2"])
        with start_run("train", "other-question", "other run") as run:
            run.log_batch(dict.fromkeys(SCORE_COLUMNS, 0.5))
    return directory


@pytest.fixture(scope="module")
def url(project):
    """Yield the URL that `surveyrisk ui` prints, and then check that SIGTERM stops it quietly."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = ["ui", f"port={port}", "browser=false", "name=guatemala_immunization"]
    command = [sys.executable, "-c", "from surveyrisk.cli import main; main()", *arguments]
    with subprocess.Popen(
        command, cwd=project, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as ui:
        try:
            ui.stdout.readline()
            yield ui.stdout.readline().strip()
        finally:
            ui.terminate()
        assert (ui.communicate(timeout=30)[1], ui.returncode) == ("", 0)


def wait_until(browser, condition):
    ignored = (NoSuchElementException, StaleElementReferenceException)
    return WebDriverWait(browser, 30, 0.2, ignored).until(lambda _: condition())


def click_element(browser, by, value):
    wait_until(browser, lambda: browser.find_element(by, value).click() is None)


def read_scores(browser):
    """Return the score columns of the first run, once all of them are shown."""

    def find_cells():
        selector = ".ag-row[row-index='0'] [col-id='metrics.`{}`']"
        return {
            name: browser.find_element(By.CSS_SELECTOR, selector.format(name)).text for name in SCORE_COLUMNS
        }

    wait_until(browser, lambda: all(find_cells().values()))
    return {name: float(text) for name, text in find_cells().items()}


def test_scores_stay_after_back_and_after_a_change_of_experiment(browser, url, project):
    metrics = json.loads((project / "outputs/compare/metrics.json").read_text())
    expected = {name: 0.2 if name == "threshold" else metrics[name]["value"] for name in SCORE_COLUMNS}
    browser.get(url)
    assert read_scores(browser) == pytest.approx(expected)
    click_element(browser, By.PARTIAL_LINK_TEXT, "compare: ")
    wait_until(browser, lambda: browser.find_element(By.XPATH, "//*[text()='About this run']"))
    browser.back()
    assert read_scores(browser) == pytest.approx(expected)
    click_element(browser, By.LINK_TEXT, "Experiments")
    click_element(browser, By.LINK_TEXT, "other-question")
    assert read_scores(browser) == dict.fromkeys(SCORE_COLUMNS, 0.5)


def test_candidate_links_to_the_report_whose_contents_scroll(browser, url):
    browser.get(url)
    click_element(browser, By.CSS_SELECTOR, ".ag-row[row-index='0'] [col-id*='Run Name'] button")
    click_element(browser, By.LINK_TEXT, "ridge")
    link = wait_until(browser, lambda: browser.find_element(By.LINK_TEXT, "Open the comparison's report"))
    browser.get(link.get_attribute("href"))
    browser.switch_to.frame(wait_until(browser, lambda: browser.find_element(By.TAG_NAME, "iframe")))
    try:
        click_element(browser, By.CSS_SELECTOR, "a[href='#section-3']")
        script = "return document.getElementById('section-3').getBoundingClientRect().top"
        assert wait_until(browser, lambda: abs(browser.execute_script(script)) < 2)
    finally:
        browser.switch_to.default_content()
