"""The tanh and the sigmoid."""

import matplotlib.pyplot as plt
import numpy as np

from rnnlab import sigmoid


def plot_tanh_and_sigmoid() -> None:
    """Plot both functions, and their derivatives."""
    a = np.linspace(-5, 5, 201)
    h, s = np.tanh(a), sigmoid(a)
    _, (left, right) = plt.subplots(1, 2, figsize=(7, 2.6))
    left.plot(a, h, label="tanh")
    left.plot(a, s, label="sigmoid")
    right.plot(a, 1 - h**2)
    right.plot(a, s * (1 - s))
    left.set(xlabel="$a$", ylabel="output")
    right.set(xlabel="$a$", ylabel="derivative", yticks=[0, 0.25, 0.5, 0.75, 1])
    left.legend()
    plt.show()
