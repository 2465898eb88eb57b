import pytest
from builders import ROOT

from hoibench import UserError
from hoibench.config.sweep import load_sweep


@pytest.fixture
def load(tmp_path):
    def call(text, *overrides):
        (tmp_path / "s.yaml").write_text(text, encoding="utf-8", newline="")
        return load_sweep(tmp_path / "s.yaml", overrides)

    return call


def test_variants_and_grid_points_are_the_baseline_plus_their_changes(load):
    sweep = load(
        "dataset: demo\nmodel: {name: mgnm, width: 64, vis: on}\ntrain: {lr: 1e-3}\n"
        "variants:\n  a: {model.vis: off}\n  b: {model: mgnm}\ngrid:\n  model.timesteps: [1, 2, 3]"
    )
    rows = {
        r.name: (r.config.model.width, r.config.model.vis, r.config.model.timesteps)
        for r in sweep.rows
    }
    assert rows == {
        "baseline": (64, True, 2),
        "a": (64, False, 2),
        "b": (256, True, 2),
        "model.timesteps=1": (64, True, 1),
        "model.timesteps=3": (64, True, 3),
    }
    assert {row.config.train.lr for row in sweep.rows} == {0.001}


def test_the_default_recipe_is_the_papers(load):
    train = load("dataset: demo").rows[0].config.train
    assert (train.epochs, train.batch_size, train.lr) == (30, 16, 1e-4)
    assert (train.lr_drop_after, train.lr_drop_factor) == (20, 0.2)


def test_paths_start_from_where_they_were_written(load, tmp_path, monkeypatch):
    (tmp_path / "base").mkdir()
    (tmp_path / "base" / "b.yaml").write_text("dataset: {name: custom, train: a.json, test: x}")
    monkeypatch.chdir(ROOT)
    sweep = load("extends: base/b.yaml\ndataset.test: b.json", "dataset.images=pictures")
    dataset = sweep.rows[0].config.dataset
    assert dataset.train == tmp_path / "base" / "a.json"
    assert dataset.test == tmp_path / "b.json"
    assert dataset.images == ROOT.resolve() / "pictures"


def test_overrides_reach_every_row(load):
    sweep = load("extends: ablation", "train.epochs=3", "seeds=[4]", "train.augment.flip=on")
    assert (len(sweep.rows), sweep.options.seeds, sweep.options.name) == (7, [4], "s")
    recipes = {
        (t.epochs, t.augment.flip, t.augment.crop) for t in (r.config.train for r in sweep.rows)
    }
    assert recipes == {(3, True, False)}


def test_a_file_from_windows_reads_the_same(load):
    text = "dataset: demo\nvariants:\n  τ=0.2: {model.message_passing.tau: 0.2}\n"
    clean, saved = load(text), load("\ufeff" + text.replace("\n", "\r\n").replace("demo", "Demo"))
    assert [clean.to_yaml(row, 0) for row in clean.rows] == [
        saved.to_yaml(r, 0) for r in saved.rows
    ]


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_each_row_of_a_shipped_sweep_survives_being_written_out(path, load):
    sweep = load_sweep(path.name)
    for row in sweep.rows:
        again = load(sweep.to_yaml(row, 3))
        assert (again.rows[0].name, again.options.seeds) == (row.name, [3])
        needs = row.config.needs()
        assert again.rows[0].config.settings(needs) == row.config.settings(needs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sedds: [1]", r"s\.yaml:2: Unknown key 'sedds'. Did you mean 'seeds'"),
        ("model:\n  timestep: 3", r":3: Unknown option 'timestep'.* Did you mean 'timesteps'"),
        ("model: mgmn", r":2: Unknown model 'mgmn'. Did you mean 'mgnm'"),
        ("train: {epochs: many}", r":2: 'epochs' cannot be 'many'"),
        ("train: {epochs: true}", r":2: 'epochs' cannot be True"),
        ("train: {lr: .nan}", r":2: 'lr' cannot be nan"),
        ("dataset: demo", r":2: 'dataset' is given twice"),
        ("pruner: {name: ir-gnn, keep: 0.9, threshold: 0.5}", r":2: .*'keep' takes the place"),
        ("seeds: [1, 1]", r":2: .*repeated seed"),
        ("variants:\n  a: {model.vis: on}", r":3: The variant 'a' would be the same as 'baseline'"),
        ("model.vis: off\nvariants:\n  a: {model.beta: 1}", r":4: .*can have no effect"),
        ("model.visual: off\ngrid:\n  model.adapter: [output, blocks]", r":4: .*no effect"),
        ("variants:\n  a: {seeds: [1]}", r":3: 'seeds' belongs to the whole sweep"),
        ("variants:\n  baseline: {model.vis: off}", r":3: Every row needs a name of its own"),
        ("variants:\n  a: {model.viz: off}", r":3: Unknown option 'viz'"),
        ("grid: {model.timesteps: 3}", r":2: .*needs a list"),
        ("plugins: [none.py]", r":2: The plugin .*none\.py does not exist"),
        ("extends: nothing.yaml", r":2: 'nothing.yaml' is no file"),
        ("model: {name: mgnm", r":2: not valid YAML"),
        ("model: !!python/name:os.system x", r":2: not valid YAML"),
        ("x: &x [*x]", "nested more than 30 deep"),
        (
            "a0: &a0 [1, 1]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)),
            "more than 100,000 values",
        ),
        (
            f"grid: {{train.epochs: {list(range(1, 200))}, train.lr: {list(range(1, 99))}}}",
            "more than 10,000 points",
        ),
    ],
    ids=lambda value: value[:25],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(UserError, match=message):
        load(f"dataset: demo\n{text}")


def test_a_circle_of_extends_is_refused(load, tmp_path):
    (tmp_path / "t.yaml").write_text("extends: s.yaml")
    with pytest.raises(UserError, match="circle"):
        load("extends: t.yaml")


@pytest.mark.parametrize("off", ["off", "false"])
def test_one_switch_on_top_of_no_augmentation(load, off):
    sweep = load(f"dataset: demo\ntrain.augment: {off}", "train.augment.flip=true")
    assert [switch for switch, on in sweep.rows[0].config.train.augment if on] == ["flip"]
