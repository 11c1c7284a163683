"""`krylane keys`: the manual's table and the schema agree with the program."""

import json

import pytest
import yaml
from support import ROOT


def test_the_deck_page_lists_the_keys_as_they_are(krylane):
    page = (ROOT / "docs" / "deck.md").read_text()
    assert krylane.run("keys", "--markdown").stdout == page[page.index("| Key |") :], "run tools/docs keys"


def test_the_schema_takes_good_decks_and_no_others(krylane, problem):
    jsonschema = pytest.importorskip("jsonschema")
    validator = jsonschema.Draft202012Validator(json.loads(krylane.run("keys", "--schema").stdout))
    validator.check_schema(validator.schema)
    validator.validate(krylane.report("solve", "p.h5")["settings"])
    for deck in (ROOT / "inputs").glob("*.yaml"):
        validator.validate(yaml.safe_load(deck.read_text()))
    for solver in ({"rtoll": 1e-6}, {"method": "lu"}, {"restart": 0}):
        assert not validator.is_valid({"problem": {"matrix": "p.h5"}, "solver": solver})
