def test_two_codes_with_one_label_remain_two_areas(load_files):
    sample = load_files(({"y": [0, 1], "d": [1, 2]}, {"d": {1: "Central", 2: "Central"}}), area="d")
    assert list(sample.area) == ["Central (1)", "Central (2)"]


def test_filter_that_selects_whole_areas_leaves_the_others_unlisted(load_files):
    text = "y,d,age\n1,a,20\n0,a,20\n0,a,1\n1,b,1"
    assert list(load_files(text, area="d", filter="age > 5").area.categories) == ["a", "b"]
    assert list(load_files(text, area="d", filter="d == 'a'").area.categories) == ["a"]
