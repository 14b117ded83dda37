"""Where the benchmarks' plots go: nowhere, unless run.py is given a directory."""

directory = None


def save(figure, name):
    if directory is not None:
        figure.savefig(directory / f"{name}.png", dpi=100)
