from surveyrisk.config.panel import SimulatedCounties
from surveyrisk.data.load import load_sample
from surveyrisk.data.notes import NoteKind
from surveyrisk.data.panel.panel import load_panel


def test_panel_sample_equals_the_loaded_sample():
    dataset = SimulatedCounties()
    sample = load_panel(dataset).build_sample(["population"])
    assert sample.fingerprint == load_sample(dataset, ["population"]).fingerprint
    assert list(sample.extras)[-3:] == ["population", "true_risk", "kind"]


def test_sample_has_a_simulation_note():
    assert [note.kind for note in load_sample(SimulatedCounties()).notes] == [NoteKind.SIMULATION]
