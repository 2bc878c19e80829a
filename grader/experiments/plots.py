"""Plots of classifiers on two features, in colours and shapes that everyone can tell apart."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

# From Okabe and Ito's palette for colour-blind readers.
BLUE, ORANGE, PURPLE = "#0072B2", "#E69F00", "#CC79A7"
CLASS_STYLES = [(BLUE, "o"), (ORANGE, "^"), ("black", "s"), (PURPLE, "D")]


class Plane:
    """Labelled points, and a grid around them on which to ask a classifier."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        classes: Mapping[int, str],
        features: tuple[str, str] = ("$x_1$", "$x_2$"),
        steps: int = 200,
    ) -> None:
        self.X, self.y, self.classes, self.features = X, y, classes, features
        margin = 0.08 * np.ptp(X, axis=0)
        ticks = np.linspace(X.min(axis=0) - margin, X.max(axis=0) + margin, steps)
        self._mesh = np.meshgrid(*ticks.T)
        self.grid = np.column_stack([coordinate.ravel() for coordinate in self._mesh])

    def draw(self, axes: Axes, predicted: np.ndarray) -> None:
        """Draw the points over the regions of the labels that were `predicted` on the grid."""
        for index, (label, name) in enumerate(self.classes.items()):
            colour, marker = CLASS_STYLES[index]
            region = (predicted == label).reshape(self._mesh[0].shape).astype(float)
            axes.contourf(*self._mesh, region, [0.5, 1.5], colors=[colour], alpha=0.18)
            if region.min() < region.max():
                axes.contour(*self._mesh, region, [0.5], colors="0.25", linewidths=0.8)
            x1, x2 = self.X[self.y == label].T
            axes.scatter(x1, x2, 24, colour, marker=marker, label=name, ec="0.2", lw=0.4, zorder=3)
        axes.set(xlabel=self.features[0], ylabel=self.features[1])
        if len(axes.get_shared_y_axes().get_siblings(axes)) > 1:
            axes.label_outer()
        legend_below(axes)


def legend_below(axes: Axes) -> None:
    """Give the whole figure one legend, of what is labelled in these axes."""
    handles, labels = axes.get_legend_handles_labels()
    if not axes.figure.legends:
        axes.figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))
