"""Every model, with no pruner and with each learned one."""

import json

import pytest
from builders import NARROW, TOY

from hoibench import registry
from hoibench.testing import check_model


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("contract")


@pytest.mark.parametrize("name", sorted(path.stem for path in registry.CARDS.glob("model/*")))
def test_contract(name, out):
    check_model(
        {"name": name, **NARROW[name]}, out, [f"plugins={json.dumps([str(TOY)])}", "clip=toy"]
    )


def test_the_contract_fails_a_model_that_learns_nothing(out):
    with pytest.raises(AssertionError, match="chance"):
        check_model({"name": "mlp", **NARROW["mlp"]}, out, ["train.lr=1e-9", "train.epochs=1"])
