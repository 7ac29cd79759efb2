"""Read shares, or scalars, given nothing but their names."""

from conjucheck import Variable, files
from conjucheck.inputs.draws.selection import Selection


def shares(labels):
    return [Variable("theta", {"category": tuple(labels)}, simplex=True)]


def read_draws(paths, labels, var_name=None, **options):
    return files.read_draws(paths, Selection(shares(labels), var_name), **options)


def read_theta(paths):
    return read_scalars(paths, ["theta"])


def read_scalars(paths, names, **options):
    return files.read_draws(paths, Selection([Variable(name) for name in names]), **options)
