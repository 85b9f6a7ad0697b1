import pytest

from cept_hf.core.labels import BASIC_EMOTIONS, FURTHER_WORDS
from cept_hf.corpora import load_split
from cept_hf.training.label_sets import final_label_sets, learnable_sets, replayed
from cept_hf.training.starting_point import starting_model

SHIPPED = {"emotion": list(BASIC_EMOTIONS), "reason": sorted(FURTHER_WORDS["reason"])}


def labelled(emotions, reasons=""):
    turns = [{"speaker": "Ann", "text": "Hi", "emotion": label} for label in emotions.split()]
    for turn, reason in zip(turns, reasons.split()):
        turn["reason"] = reason
    return [{"id": 1, "turns": turns}]


@pytest.mark.parametrize(
    ("emotions", "expected"),
    [
        ("angry neutral", BASIC_EMOTIONS),
        ("anger joy confused neutral", [*BASIC_EMOTIONS, "confused"]),
        ("frustrated satisfied joy neutral neutral neutral", ["frustrated", "joy", "neutral", "satisfied"]),
    ],
)
def test_a_model_keeps_the_labels_that_a_file_lacks_unless_that_has_a_set_of_its_own(emotions, expected):
    assert final_label_sets(labelled(emotions), SHIPPED) == SHIPPED | {"emotion": sorted(expected)}


def test_a_teams_own_reasons_join_ours_or_replace_them():
    assert len(final_label_sets(labelled("anger " * 3, "money fault App"), SHIPPED)["reason"]) == 13
    assert final_label_sets(labelled("anger " * 3, "Delivery app app"), SHIPPED)["reason"] == ["app", "delivery"]


@pytest.mark.parametrize(
    "reasons", [" ".join(f"r{n}" for n in range(60)), "enquiry " * 60], ids=["free text", "constant"]
)
def test_a_reason_column_that_holds_no_labels_is_left_alone(reasons, caplog):
    assert learnable_sets(labelled("anger joy " * 30, reasons)) == ["signal"] and "not learned" in caplog.text


def test_replay_has_labels_only_for_the_sets_that_are_kept():
    def keys(final):
        return {
            key for c in replayed("written", 200, SHIPPED, SHIPPED | final, 0) for turn in c["turns"] for key in turn
        }

    assert keys({}) == {"speaker", "text", "emotion", "reason"}
    assert keys({"emotion": ["cross", "neutral"]}) == {"speaker", "text", "reason"}
    assert keys({"emotion": ["cross", "neutral"], "reason": ["app", "delivery"]}) == set()


def test_training_on_other_languages_starts_from_multilingual():
    assert [starting_model(load_split(name, "validation")) for name in ("written", "languages")] == [
        "base",
        "multilingual",
    ]
