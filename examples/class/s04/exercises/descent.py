from cost import cost
from gradient import gradient


def descent_step(a, b, grad_a, grad_b, lr):
    return a - lr * grad_a, b - lr * grad_b


def gradient_descent(x, y, a, b, lr, steps):
    history = [cost(a, b, x, y)]
    for step in range(steps):
        da, db = gradient(a, b, x, y)
        a, b = descent_step(a, b, da, db, lr)
        history.append(cost(a, b, x, y))
    return a, b, history
