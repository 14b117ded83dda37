"""What each library calls the settings that Boruta must set or refuse."""

from typing import Any, NamedTuple


class Names(NamedTuple):
    """Every spelling of each setting, separated by spaces."""

    trees: str = "n_estimators"
    threads: str = "n_jobs thread_count"
    seed: str = "random_state random_seed seed"
    early_stopping: str = ""
    by_column: str = (
        "categorical_features categorical_feature cat_features feature_types interaction_cst "
        "monotonic_cst monotone_constraints interaction_constraints penalty_factor"
    )


_COMMON = Names()
_BOOSTERS = {
    "lightgbm": Names(
        trees="n_estimators num_iterations num_iteration n_iter num_tree num_trees num_round "
        "num_rounds nrounds num_boost_round max_iter",
        threads="n_jobs num_threads num_thread nthread nthreads",
        early_stopping="early_stopping_round early_stopping_rounds early_stopping n_iter_no_change",
        by_column=f"{_COMMON.by_column} cat_feature cat_column categorical_column mc "
        "monotone_constraint feature_contri feature_contrib feature_penalty fc fp "
        "max_bin_by_feature cegb_penalty_feature_lazy cegb_penalty_feature_coupled "
        "forcedsplits_filename forced_splits_filename forced_splits_file forced_splits fs "
        "forcedbins_filename ignore_column ignore_feature blacklist",
    ),
    "xgboost": Names(
        threads="n_jobs nthread",
        early_stopping="early_stopping_rounds",
        by_column=f"{_COMMON.by_column} feature_weights",
    ),
    "catboost": Names(
        trees="n_estimators iterations num_boost_round num_trees",
        early_stopping="early_stopping_rounds od_wait od_pval use_best_model",
        by_column=f"{_COMMON.by_column} ignored_features text_features embedding_features "
        "feature_weights first_feature_use_penalties per_object_feature_penalties per_feature_ctr "
        "per_float_feature_quantization fixed_binary_splits input_borders",
    ),
}


def booster_library(model: Any) -> str | None:
    """Return "lightgbm", "xgboost" or "catboost" for their models and subclasses of them."""
    return next((package for package in _packages(model) if package in _BOOSTERS), None)


def is_survival_model(model: Any) -> bool:
    """Tell scikit-survival's models, some of which keep the tags of a regressor or a classifier."""
    return "sksurv" in _packages(model) and hasattr(model, "predict")


def _packages(model: Any) -> list[str]:
    return [parent.__module__.partition(".")[0] for parent in type(model).__mro__]


def spellings(model: Any, setting: str) -> list[str]:
    """Return the names that the model's library has for a field of `Names`."""
    return getattr(_BOOSTERS.get(booster_library(model) or "", _COMMON), setting).split()


def current(model: Any, setting: str) -> dict[str, Any]:
    """Return the model's parameters that spell a field of `Names`."""
    parameters = model.get_params(deep=False)
    return {name: parameters[name] for name in spellings(model, setting) if name in parameters}
