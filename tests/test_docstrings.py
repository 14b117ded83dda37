"""Every public name, and every public method of its own, has a docstring that meets numpydoc."""

import inspect

import pytest

import sklearn_boruta_metrics as package

validate = pytest.importorskip("numpydoc.validate").validate

# As in scikit-learn: where the quotes go, and that a returned value has a name.
IGNORED = {"GL01", "GL02", "RT02"}
EXTENDED_SUMMARY, SEE_ALSO, EXAMPLES, MISSING_PARAMETERS = "ES01", "SA01", "EX01", "PR01"
PARAMETER_ORDER = "PR03"
# Functions return these classes. Their constructors are not for users.
RESULTS = {"CrossValidatedReport", "Differences", "ModelComparison", "RegressionReport"}


def public_names():
    for name in package.__all__:
        yield name
        if inspect.isclass(owner := getattr(package, name)):
            for member, value in vars(owner).items():
                if member[0] != "_" and is_ours(value):
                    yield f"{name}.{member}"


def is_ours(member):
    """Tell our methods and properties from those that scikit-learn adds to a class."""
    function = member.fget if isinstance(member, property) else member
    return getattr(function, "__module__", "").startswith(package.__name__)


@pytest.mark.parametrize("name", list(public_names()))
def test_a_docstring_meets_numpydoc(name):
    ignored = IGNORED | {EXTENDED_SUMMARY}
    if "." in name:
        ignored |= {SEE_ALSO, EXAMPLES}
    if name in RESULTS:
        ignored |= {MISSING_PARAMETERS}
    if name == "BorutaSelector":
        ignored |= {PARAMETER_ORDER}  # the few that most people use come first
    errors = validate(f"{package.__name__}.{name}")["errors"]
    assert [error for error in errors if error[0] not in ignored] == []
