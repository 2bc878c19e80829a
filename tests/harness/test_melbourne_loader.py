"""The case study's data survives a spreadsheet, and nothing but a day is read as one."""

import runpy
import shutil

import pytest
from helpers import ROOT, write

PLAIN = "date,years_since_19850101,temp_deg_C\n1981-01-01,-4.5,20.7\n1981-01-02,-4.0,17.9\n"


def loaded(folder, text):
    write(folder, {"data/test.csv": text})
    shutil.copy(ROOT / "student_template/kernels/melbourne.py", folder)
    x, y = runpy.run_path(str(folder / "melbourne.py"))["load"]("test")
    return x.tolist(), y.tolist()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN + "Total,-8.5,38.6\n",
        "Melbourne, 1981\n\n" + PLAIN + " \n,,\n",
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t").replace("temp_deg_C", "Temp deg C").replace("-4", "−4"),
    ],
)
def test_other_layouts_give_the_same_rows(tmp_path, text):
    assert loaded(tmp_path, text) == ([[-4.5], [-4.0]], [20.7, 17.9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("17.9", "NaN"), "line 3: 'NaN' is not a number"),
        (PLAIN + ",-8.5,38.6\n", "line 4 has no date"),
        (PLAIN.replace("temp_deg_C", "heat"), "has no rows"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        loaded(tmp_path, text)
