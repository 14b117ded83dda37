from sklearn_boruta_metrics._effects.sample import Sample
from sklearn_boruta_metrics._input.dataset import read_dataset
from sklearn_boruta_metrics._input.table import read_table
from sklearn_boruta_metrics._rows.structure import RowStructure


def sample_of(X, y, size=4096, seed=0, **metadata):
    data = read_dataset(read_table(X), y, **metadata)
    return Sample.draw(data, RowStructure.of_groups(data.groups), size, seed)
