from helpers import chosen


def assert_finds(expected, selectors):
    """Each fit confirms the expected columns, and all together few of the others."""
    n_others = n_confirmed = 0
    for selector in selectors:
        assert expected <= chosen(selector)
        n_others += selector.n_features_in_ - len(expected)
        n_confirmed += len(chosen(selector) - expected)
    assert n_confirmed <= n_others / 3
