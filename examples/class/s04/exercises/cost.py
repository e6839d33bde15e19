def predict(a, b, x):
    return a * x + b


def cost(a, b, x, y):
    total = 0
    for i in range(len(x)):
        total += (predict(a, b, x[i]) - y[i]) ** 2
        return total
