"""One field of labels must mean the same for every map that it judges."""

from geoholdout.core.fieldwork.label_choices import MapClasses, label_choices

OURS = MapClasses({1: "crop", 2: "forest", 3: "town"})


def test_a_plan_of_codes_meets_another_map_by_name_and_gives_a_new_class_a_free_code():
    theirs = MapClasses({1: "Forest", 2: "Crop", 3: "Water"})
    found = label_choices(
        [OURS, theirs], theirs, ["1", "2", "3"], as_codes=True, as_training_labels=False
    )
    offered = [(choice.title, choice.label) for choice in found.choices]
    assert offered == [("forest", 1), ("crop", 2), ("Water", 3), ("town", 4), ("Another class", 5)]
    assert found.class_names == ({"1": "2", "2": "1", "3": "4", "5": "5"}, {})


def test_a_judged_maps_points_offer_the_training_class_that_it_lacks():
    theirs = MapClasses({7: "7", 8: "8"}, paired={7: "forest", 8: "crop"})
    known = ["crop", "forest", "town"]
    found = label_choices([theirs], theirs, known, as_codes=False, as_training_labels=True)
    assert [choice.label for choice in found.choices] == ["forest", "crop", "town", "other"]
    assert [choice.title for choice in found.choices[:3]] == ["forest", "crop", "town"]


def test_a_pairing_with_other_training_labels_is_not_used():
    theirs = MapClasses({1: "forest", 2: "crop"}, paired={1: "10", 2: "20"})
    found = label_choices([OURS, theirs], OURS, [], as_codes=False, as_training_labels=True)
    assert found.class_names[1] == {"1": "forest", "2": "crop"}


def test_names_that_differ_are_not_paired_by_their_codes():
    theirs = MapClasses({1: "Wald", 2: "Acker"})
    found = label_choices([OURS, theirs], OURS, [], as_codes=False, as_training_labels=True)
    assert found.class_names[1] == {"1": "Wald", "2": "Acker"}
