"""The consensus's definition, transcribed literally. It shares no code with the package.

Every question is a choice, yes/no being one of two options, and φ(r) = r/√2.
"""

from collections import defaultdict

import numpy as np


def phi(distribution):
    return np.asarray(distribution) / np.sqrt(2)


def loss(distribution, happened):
    return float(np.sum((phi(distribution) - phi(happened)) ** 2))


def weighted(weights, reports):
    return sum(weights[i] * reports[i] for i in reports) / sum(weights.values())


class Mixture:
    def __init__(self, name):
        self.name, self.B = name, 0.0
        self.R, self.V, self.R2 = defaultdict(float), defaultdict(float), defaultdict(float)

    def forecast(self, reports):
        R, V, R2 = self.R, self.V, self.R2
        if self.name == "eg":
            return weighted({i: np.exp(R[i]) for i in reports}, reports)
        if self.name == "ml-poly":
            w = {i: R[i] / (self.B + V[i]) if R[i] > 0 else 0 for i in reports}
            return weighted(w if any(w.values()) else dict.fromkeys(reports, 1), reports)
        w = {i: np.exp(R2[i] / np.sqrt(2.2 * V[i])) / np.sqrt(V[i]) for i in reports if V[i] > 0}
        scale = np.mean(list(w.values())) if w else 1
        return weighted({i: w[i] / scale if i in w else 1 for i in reports}, reports)

    def learn(self, reports, p, y):
        for i, r in reports.items():
            g = 2 * (phi(p) - phi(r)) @ (phi(p) - phi(y))
            g = 0.0 if abs(g) < 1e-12 else g
            self.V[i] += g**2
            self.R[i] += g
            if self.V[i] > 0:
                self.R2[i] += g - g**2 / np.sqrt(2.2 * self.V[i])
            self.B = max(self.B, g**2)


class Stack:
    def __init__(self, tau, q, joined):
        self.tau, self.q, self.joined = tau, q, joined
        self.beta, self.P = np.zeros(0), np.zeros((0, 0))

    def regressors(self, reports):
        m, first = np.mean(list(reports.values()), axis=0), self.joined[:500]
        while len(self.beta) < len(first):
            self.beta, self.P = np.append(self.beta, 0), np.pad(self.P, (0, 1))
            self.P[-1, -1] = self.tau**2
        return m, np.array([reports.get(i, m) - m for i in first]) / np.sqrt(len(reports))

    def forecast(self, reports):
        m, X = self.regressors(reports)
        p = np.maximum(m + self.beta @ X, 0)
        return p / p.sum()

    def learn(self, reports, p, y):
        m, X = self.regressors(reports)
        self.P = self.P + self.q * self.tau**2 * np.eye(len(X))
        noise = max(0.02, sum(m[c] * loss(m, e) for c, e in enumerate(np.eye(len(m)))))
        for x, seen in zip(phi(X).T, phi(y) - phi(m), strict=True):
            gain = self.P @ x / (x @ self.P @ x + noise)
            self.beta = self.beta + gain * (seen - x @ self.beta)
            self.P = self.P - np.outer(gain, x @ self.P)


class Oracle:
    """Reports are {name: distribution}, and an outcome is a distribution too."""

    def __init__(self):
        self.joined, self.totals = [], defaultdict(float)
        self.learners = {name: Mixture(name) for name in ("ml-poly", "boa", "eg")}
        self.learners["stack-slow"] = Stack(0.4, 0.003, self.joined)
        self.learners["stack-fast"] = Stack(1, 0, self.joined)

    def join(self, names):
        self.joined += sorted(set(names) - set(self.joined))

    def forecast(self, reports, wsu):
        said = np.array(list(reports.values()))
        members = {"mean": said.mean(axis=0), "wsu": wsu}
        for name, d in (("log-odds", 1), ("log-odds-1.5", 1.5)):
            odds = np.exp(d * np.log(np.maximum(said, 0.02 / said.shape[1])).mean(axis=0))
            members[name] = odds / odds.sum()
        members |= {name: each.forecast(reports) for name, each in self.learners.items()}
        weights = {name: np.exp(-self.totals[name] / 2) for name in members}
        return members | {"consensus": weighted(weights, members)}

    def learn(self, reports, forecasts, y):
        for name, p in forecasts.items():
            self.totals[name] += loss(p, y)
        for name, each in self.learners.items():
            each.learn(reports, forecasts[name], y)
