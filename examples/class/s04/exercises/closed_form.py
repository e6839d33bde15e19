import numpy as np


def closed_form(x, y):
    a = np.cov(x, y)[0, 1] / np.var(x)
    return a, y.mean() - a * x.mean()
