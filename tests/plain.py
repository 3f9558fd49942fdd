"""The published methods in double precision, one bin at a time as the papers write them.

The kernels are tested against these. Frames are (frames, bins, mics), and so are the results.
"""

import numpy as np


def online_iva(frames, method, forget, laplace, mark=None, prior=1e-4):
    """Outputs at mic 1. `mark` is (frame, source): the source is marked just before that frame."""
    _, bins, size = frames.shape
    W = np.tile(np.eye(size, dtype=complex), (bins, 1, 1))
    V, mover, outputs = None, None, []
    for t, x in enumerate(frames):
        if mark and t == mark[0] and method != "ip":
            mover = mark[1]
            G = iss_step(W, V, mover)
            frozen, q = W.copy(), np.tile(np.eye(size, dtype=complex)[mover], (bins, 1))
        y = np.einsum("fkm,fm->fk", W, x)
        phi = np.mean(abs(y) ** 2, 0) ** (-0.5 if laplace else -1)
        if V is None:
            V = np.tile(prior * np.mean(phi * abs(x) ** 2) * np.eye(size, dtype=complex), (bins, size, 1, 1))
        if mover is None or method == "iss":
            V = forget * V + (1 - forget) * np.einsum("k,fi,fj->fkij", phi, x, x.conj())
        if mover is None:
            for k in range(size):
                (iss_step if method == "iss" else ip_step)(W, V, k)
        elif method == "iss":
            iss_step(W, V, mover)
        elif method == "oss":
            W -= oss_step(G, y, phi, forget, mover)[:, :, None] * W[:, mover, None]
        else:
            q -= oss_step(G, y, phi, forget, mover) * q[:, mover, None]
            Q = np.tile(np.eye(size, dtype=complex), (bins, 1, 1))
            Q[:, :, mover] = q
            W = Q @ frozen
        outputs.append(np.linalg.inv(W)[:, 0] * np.einsum("fkm,fm->fk", W, x))
    return np.array(outputs)


def ip_step(W, V, k):
    w = np.linalg.inv(W @ V[:, k])[:, :, k]
    W[:, k] = w.conj() / np.sqrt(np.einsum("fi,fij,fj->f", w.conj(), V[:, k], w).real)[:, None]


def iss_step(W, V, l):
    """Returns G as it is after the step."""
    G = np.einsum("fi,fkij,fj->fk", W[:, l], V, W[:, l].conj()).real
    v = np.einsum("fki,fkij,fj->fk", W, V, W[:, l].conj()) / G
    v[:, l] = 1 - G[:, l] ** -0.5
    W -= v[:, :, None] * W[:, l, None]
    return G / G[:, l, None]


def oss_step(G, y, phi, forget, l):
    """Updates G, and returns v."""
    G[:] = forget * G + (1 - forget) * phi * abs(y[:, l, None]) ** 2
    v = (1 - forget) * phi * y * y[:, l, None].conj() / G
    v[:, l] = 1 - G[:, l] ** -0.5
    G /= G[:, l, None].copy()
    return v


def switching_csv(blocks, states, iterations, split_at):
    """The paper's preset on (blocks, frames, bins, mics). Returns the extract at mic 1."""
    count, length, bins, mics = blocks.shape
    C = np.einsum("tlfi,tlfj->tfij", blocks, blocks.conj()) / length
    w = np.tile(np.eye(mics, dtype=complex)[0], (1, bins, 1))
    state = np.zeros((count, bins), int)

    def active(values):
        """(blocks, states, ..., bins) -> the active state's."""
        index = state.reshape(count, *[1] * (values.ndim - 2), bins)
        return np.take_along_axis(values, index, 1)[:, 0]

    def quadratic(matrices):
        return np.einsum("jfi,tfik,jfk->tjf", w.conj(), matrices, w).real

    for iteration in range(iterations):
        splitting = iteration == split_at and states > 1
        if splitting:
            w = w.repeat(states, 0)
            state[:] = (np.arange(count) * states // count)[:, None]
        sigma2 = quadratic(C)
        relative = abs(np.einsum("jfi,tlfi->tjlf", w.conj(), blocks)) ** 2 / sigma2[:, :, None]
        phi = 1 / (active(relative).mean(-1) + 0.001)
        V = np.einsum("tl,tlfi,tlfj->tfij", phi, blocks, blocks.conj()) / length
        if not splitting:
            state = np.log(relative + 1e-6).mean(2).argmin(1)
        own = (state[:, None] == np.arange(len(w))[:, None]) / sigma2
        P = np.einsum("tjf,tfik->jfik", own, V)
        Q = np.einsum("tjf,tfik->jfik", own * quadratic(V) / sigma2, C)
        used = own.any(0)
        w[used] = np.linalg.solve(P[used], Q[used] @ w[used][..., None])[..., 0]
        w /= np.linalg.norm(w, axis=-1, keepdims=True)
    gains = np.einsum("tfk,jfk->tjf", C[:, :, 0], w) / quadratic(C)
    return active(gains)[:, None] * active(np.einsum("jfi,tlfi->tjlf", w.conj(), blocks))
