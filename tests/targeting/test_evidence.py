import pandas as pd

from surveyrisk.config.options import load_option
from surveyrisk.targeting.ranking.evidence import match_document_areas, select_queries


def test_match_document_areas_normalizes_spelling():
    names = {"KOR": "KOR", "Korea, South": "KOR", "01": "01"}
    areas, unmatched = match_document_areas(
        pd.Series([("korea, south", "KOR"), ("1, kor",), ("Mars",), ()]), names
    )
    assert list(areas.items()) == [(0, "KOR"), (1, "01"), (1, "KOR")]
    assert unmatched == ["Mars"]


def test_select_queries_maps_diseases_to_vaccines():
    queries = select_queries(["MCV1", "Polio 3", "HepB-3", "vitamin_a"], load_option("queries", "default"))
    assert queries == {"polio": ["Polio 3"], "measles": ["MCV1"], "hepatitis B": ["HepB-3"]}
