import numpy as np

from bayesmake.draws import Draws


def test_elements_are_gathered_and_come_back_in_stans_order():
    names = ["a", "m[1,1]", "m[2,1]", "m[1,2]", "m[2,2]", "m[1,3]", "m[2,3]", "z[real]"]
    elements = {name: np.full((2, 5), float(i)) for i, name in enumerate(names)}
    draws = Draws.of_elements(elements)
    assert draws.variables["m"][0, 0].tolist() == [[1, 3, 5], [2, 4, 6]]
    assert [(name, values[1, 4]) for name, values in draws.elements.items()] == [
        (name, i) for i, name in enumerate(names)
    ]
    assert draws.pooled(4)["m"].shape == (4, 2, 3)


def test_labels_name_the_elements():
    draws = Draws({"b": np.zeros((1, 3, 2))}, {"b": [["dose", "arm=high"]]})
    assert list(draws.elements) == ["b[dose]", "b[arm=high]"]
