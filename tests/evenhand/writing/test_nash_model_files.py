import highspy
import pytest

import evenhand as eh


@pytest.mark.filterwarnings("ignore:This MPS file maximizes")
@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize(("most", "value"), [(None, 0.75), (0.1, 0.3)])
def test_the_files_optimum_is_the_value(tmp_path, modeler, suffix, most, value):
    """A share x of A secures min(3x, 1 − x)."""
    model = eh.nash_model(eh.Game([[3, 0], [0, 1]], ["A", "B"], ["X", "Y"]), modeler=modeler)
    if most:
        model.add(model.row("A") <= most)
    path = tmp_path / f"nash.{suffix}"
    eh.write_model(model, path)
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(value)
