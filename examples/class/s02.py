import numpy as np


def predict(a, b, x):
    return a * x + b


def cost(a, b, x, y):
    return np.sum((predict(a, b, x) - y) ** 2)


def gradient(a, b, x, y):
    error = predict(a, b, x) - y
    return np.sum(error * x), np.sum(error)


def closed_form(x, y):
    n = len(x)
    top = np.sum(x * y) - np.sum(x) * np.sum(y) / n
    bottom = np.sum(x**2) - np.sum(x) ** 2 / n
    a = top / bottom
    return a, np.sum(y) / n - a * np.sum(x) / n


def descent_step(a, b, grad_a, grad_b, lr):
    return a - lr * grad_a, b - lr * grad_b


def gradient_descent(x, y, a, b, lr, steps):
    history = [cost(a, b, x, y)]
    for step in range(steps):
        da, db = gradient(a, b, x, y)
        a, b = descent_step(a, b, da, db, lr)
        history.append(cost(a, b, x, y))
    return a, b, history
