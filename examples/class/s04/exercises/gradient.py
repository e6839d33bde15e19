import numpy as np
from cost import predict


def gradient(a, b, x, y):
    error = predict(a, b, x) - y
    return 2 * np.sum(error * x), 2 * np.sum(error)
