import json
import zipfile

import numpy as np
import pytest
import shapefile
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from surveyrisk.areas.boundaries import read_boundaries
from surveyrisk.errors import InputError
from surveyrisk.report.plots.maps import NO_ESTIMATE_COLOUR, ColourClasses, Outlines, plot_choropleth
from surveyrisk.report.plots.projection import project_points


def make_square(x, y=0, side=1):
    return [[x, y], [x, y + side], [x + side, y + side], [x + side, y], [x, y]]


@pytest.fixture
def write_geojson(tmp_path):
    def write_file(rings=None, **properties):
        rows = [
            dict(zip(properties, values, strict=True)) for values in zip(*properties.values(), strict=True)
        ]
        features = [
            {
                "properties": row,
                "geometry": {"type": "Polygon", "coordinates": rings[x] if rings else [make_square(x)]},
            }
            for x, row in enumerate(rows)
        ]
        (file := tmp_path / "areas.geojson").write_text(
            json.dumps({"features": features}), encoding="utf-8-sig"
        )
        return file

    return write_file


def test_read_boundaries_selects_best_property_and_lists_unmatched_names(write_geojson):
    file = write_geojson(code=[1, 2, 3], name=["SOLOLA", " north ", "Lake"])
    boundaries = read_boundaries(file, ["North", "South", "Sololá"])
    assert (boundaries.key, list(boundaries.area)) == ("name", [2, 0, -1])
    assert (boundaries.unmatched_areas, boundaries.unmatched_features) == (["South"], ["Lake"])


def test_codes_match_without_leading_zeros(write_geojson):
    assert list(read_boundaries(write_geojson(code=["01001", 2.0]), ["2", "1001"]).area) == [1, 0]


def test_names_that_differ_only_by_accent_match_exactly(write_geojson):
    assert list(read_boundaries(write_geojson(name=["Hòa", "Hóa", "Hoa"]), ["Hóa", "Hòa"]).area) == [1, 0, -1]


def test_ambiguous_areas_lists_duplicate_names_but_not_multi_feature_regions(write_geojson):
    file = write_geojson(name=["a", "b", "c", "c"], region=["North", "North", "South", "South"])
    assert read_boundaries(file, ["a", "b", "c"]).ambiguous_areas == ["c"]
    assert read_boundaries(file, ["North", "South"]).ambiguous_areas == []


def test_tied_properties_with_different_matches_require_boundary_key(write_geojson):
    file = write_geojson(row=[1, 2], code=[2, 1])
    with pytest.raises(InputError, match=r"report\.boundary_key="):
        read_boundaries(file, ["1", "2"])
    assert list(read_boundaries(file, ["1", "2"], "code").area) == [1, 0]
    with pytest.raises(InputError, match="Did you mean 'code'"):
        read_boundaries(file, ["1", "2"], "codes")


def test_read_boundaries_rejects_file_without_matches_and_shows_examples(write_geojson):
    with pytest.raises(InputError, match=r"such as 'North'.*name='Lake'"):
        read_boundaries(write_geojson(name=["Lake"]), ["North"])


@pytest.mark.parametrize("name", ["areas.geojson", "areas.shp", "areas.zip"])
@pytest.mark.parametrize(
    "text", [None, "", "a,b\n1,2", "[1]", '{"features": []}', '{"features": [{"geometry": 3}]}']
)
def test_read_boundaries_rejects_file_without_polygons(tmp_path, name, text):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        read_boundaries(tmp_path / name, ["North"])


def test_shapefile_and_zip_read_like_geojson(tmp_path, write_geojson):
    with shapefile.Writer(tmp_path / "areas") as writer:
        writer.field("name", "C")
        for x, name in enumerate(["Petén", "b"]):
            writer.poly([make_square(x)])
            writer.record(name)
    with zipfile.ZipFile(tmp_path / "areas.zip", "w") as archive:
        for suffix in ("shp", "shx", "dbf"):
            archive.write(tmp_path / f"areas.{suffix}", f"areas.{suffix}")
    expected = read_boundaries(write_geojson(name=["Petén", "b"]), ["b", "Petén"])
    for name in ("areas.shp", "areas.zip"):
        boundaries = read_boundaries(tmp_path / name, ["b", "Petén"])
        assert list(boundaries.area) == [1, 0]
        assert np.array_equal(boundaries.rings, expected.rings)


def test_choropleth_colors_each_area_including_holes_and_suppressed_areas(write_geojson):
    file = write_geojson(
        [[make_square(1, 1)], [make_square(0, 0, 3), make_square(1, 1)], [make_square(3, 0, 3)]],
        name=["city", "ring", "few"],
    )
    outlines, classes = (
        Outlines.from_boundaries(read_boundaries(file, ["ring", "few", "city"])),
        ColourClasses.create_binary(),
    )
    canvas = FigureCanvasAgg(Figure())
    plot_choropleth(canvas.figure, outlines, np.array([1, np.nan, 0]), classes, "", half=False)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1] / 255
    pixel_positions = canvas.figure.axes[0].transData.transform(
        outlines.size * [[0.25, 0.5], [0.08, 0.5], [0.75, 0.5]]
    )
    assert [to_hex(pixels[y, x]) for x, y in pixel_positions.astype(int)] == [
        *map(to_hex, classes.colours),
        NO_ESTIMATE_COLOUR,
    ]


def test_projection_keeps_country_on_antimeridian_contiguous():
    page, _ = project_points(np.array([[178, -17], [179.5, -17], [-179, -17.0]]))
    assert np.diff(page[:, 0]) == pytest.approx(np.radians(1.5) * np.cos(np.radians(17)), rel=0.01)


def test_projection_leaves_coordinates_in_metres_unchanged():
    metres = np.array(make_square(500_000, 900_000, 1000), float)
    assert np.array_equal(project_points(metres)[0], metres)


@pytest.mark.parametrize(
    "proportions", [[0.3] * 3, [0.0] * 3, [np.nan], [1.0, 1.0], [0.001] * 20 + [0.9] * 2, [0.1, 0.5]]
)
def test_rising_classes_are_few_and_increasing_for_any_proportions(proportions):
    classes = ColourClasses.create_sequential(np.array(proportions))
    assert 2 <= len(classes.labels) == len(classes.breaks) + 1 <= 9
    assert (np.diff(classes.breaks) > 0).all()


@pytest.mark.parametrize("areas", [["ALASKA", "Texas", "Maine"], ["AK", "TX", "ME"], ["2", "48", "23"]])
def test_county_file_matches_states_and_draws_alaska_below_mainland(reference, areas):
    boundaries = read_boundaries(reference / "us_measles/counties_2023_20m.geojson", areas)
    assert np.bincount(boundaries.area + 1)[1:].tolist() == [30, 254, 16]
    outlines = Outlines.from_boundaries(boundaries)
    alaska, maine = (outlines.points[outlines.area == area] for area in (0, 2))
    assert alaska[:, 1].max() < maine[:, 1].min()
    assert np.ptp(alaska[:, 0]) < outlines.size[0] / 3


def test_nested_areas_are_matched_level_by_level(tmp_path):
    triangle = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}
    areas, path = ["North / Obi", "South / Obi", "South / Awe"], tmp_path / "areas.geojson"
    names = [("SOUTH", "Obi"), ("NORTH", "Obi"), ("SOUTH", "Awe")]
    for keys, expected in ((("adm1", "adm2"), [1, 0, 2]), ((None, "adm2"), [-1, -1, 2])):
        properties = [{key: name for key, name in zip(keys, pair, strict=True) if key} for pair in names]
        path.write_text(
            json.dumps({"features": [{"geometry": triangle, "properties": record} for record in properties]})
        )
        assert read_boundaries(path, areas).area.tolist() == expected
