"""The right answers, according to scikit-learn."""

from grader.checks import oracle


@oracle
def linear(X, Z):
    from sklearn.metrics.pairwise import linear_kernel

    return linear_kernel(X, Z)


@oracle
def sqexp(X, Z, length_scale):
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(X, Z, gamma=1 / length_scale**2)


@oracle
def periodic(X, Z, length_scale, period):
    from sklearn.gaussian_process.kernels import ExpSineSquared

    return ExpSineSquared(length_scale=2 * length_scale, periodicity=period)(X, Z)
