import pandas as pd
import pytest

from surveyrisk.tracking.questions import Question

TRAIN = ["train", "dataset=table", "dataset.path=survey.csv", "model=logistic", "validation.folds=2"]


@pytest.mark.parametrize("names", [("age < 30", "age > 30", "age <= 30", "age == 30"), ("টিকা", "টাকা", "টোকা")])
def test_different_questions_get_different_names(names):
    assert len({Question(name, name, "", "", "").name for name in names}) == len(names)


def test_each_question_has_its_own_champion(surveyrisk, sample):
    sample.predictors.assign(**{"zero-dose": sample.y}).to_csv("survey.csv", index=False)

    def train(*keys):
        return surveyrisk(*TRAIN, "dataset.outcome=zero-dose", *keys)

    def predict(name):
        surveyrisk("predict", "input=survey.csv", f"name={name}", "output=risks.csv")
        return pd.read_csv("risks.csv")["risk"]

    assert "survey-zero-dose-where_age_gt_-1 version 1 in Production" in train("dataset.filter=age > -1")
    assert predict("survey").equals(predict("survey-zero-dose"))
    assert "survey-zero-dose_is_0 version 1 in Production" in train("dataset.positive=0")
    assert "survey-zero-dose version 1 in Production" in train()
    assert (predict("survey-zero-dose") + predict("survey-zero-dose_is_0")).to_numpy() == pytest.approx(1)
    assert "version 1 in Production" in train("dataset.population=age > -1")
    assert "several models" in surveyrisk("predict", "input=survey.csv", "name=survey", fails=True)
