import pandas as pd
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import assert_close


@weight(5)
@tags("clean")
def test_clean(student, reference):
    """The table is cleaned."""
    yours, expected = (module.clean.reset_index(drop=True) for module in (student, reference))
    pd.testing.assert_frame_equal(yours, expected, check_dtype=False)


@weight(2)
@tags("mean_by")
def test_mean_by(student):
    """The rides are averaged in each group."""
    table = pd.DataFrame({"day": ["Mon", "Tue", "Mon", "Mon"], "rides": [1, 5, 2, 9]})
    assert student.mean_by(table, "day").to_dict() == {"Mon": 4, "Tue": 5}


@weight(3)
@tags("model")
def test_model(student):
    """The model is the least-squares line through your own table."""
    temperature, rides = student.clean["temperature"], student.clean["rides"]
    assert_close(student.model.coef_, [temperature.cov(rides) / temperature.var()])
