"""The kinds of slip that an edit can mend, in words that do not give the mend away."""

from enum import Enum


class Slip(Enum):
    LEFTOVER = "This line stops the function before the code below it can run."
    UNUSED = "A result is worked out here, but it is neither kept nor returned."
    VARIABLE = "Is this the variable that you mean?"
    NAME = "Check how this name is written."
    FUNCTION = "Is this the function that you need here?"
    SURPLUS = "Compare it with the formula: does every part belong there?"
    MISSING = "Compare it with the formula: is a part missing?"
    OPERATOR = "Check the operator."
    SIGN = "Check the sign."
    CONDITION = "Check when this condition holds."
    BOUNDS = "Check which entries this covers: where does it start, and where does it stop?"
    BRACKETS = "Check the order in which this is worked out."
    POWER = "Check the power."
    NUMBER = "Is this the right value here, for every input?"
    SHAPE = "Check the shapes and axes of the arrays here."
    TYPE = "Check what type of array or number this gives."
    SHARED = "Two names can stand for one array, so that changing one changes both."
    ARGUMENTS = "Check which values are passed, and in what order."
    UPDATE = "Should this replace the old value, or build on it?"
    STATEMENT = "Does this statement belong here?"
    PLACE = "Check when this line runs, and how often."
