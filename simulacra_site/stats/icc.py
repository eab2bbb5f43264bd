"""The six intraclass correlations of McGraw and Wong (1996), from their tables 4 to 8.

pingouin supplies the figures of an ordinary table. The formulas here decide which figures exist at all, and supply
those of the tables that pingouin refuses or gets wrong.
"""

import math
import threading
from dataclasses import dataclass, replace

import numpy as np

from simulacra_site.stats.intervals import TAIL
from simulacra_site.stats.squares import centred, ratio, sum_of_squares

FORMS = ("ICC(1,1)", "ICC(A,1)", "ICC(C,1)", "ICC(1,k)", "ICC(A,k)", "ICC(C,k)")

ALL_THE_SAME = "Every rating is the same, so there are no differences between targets to agree on."
NO_TARGET_VARIANCE = "The targets' mean ratings differ too little, and the formula would divide by zero or less."
NO_ERROR = "The ratings show no error at all, so there is no spread to base an interval or a test on."
NO_INTERVAL = "The targets' mean ratings differ too little to give an interval."

_PINGOUIN_NEEDS = 5
# pingouin's rounding options are global, and it rewrites them itself during a call.
_PINGOUIN = threading.Lock()


@dataclass(frozen=True)
class Icc:
    """`k` is the number of ratings per target. `reason` says why the value, the interval or the test is undefined."""

    form: str
    value: float | None
    ci95: tuple[float, float] | None = None
    reason: str = ""
    f: float | None = None
    df1: int | None = None
    df2: int | None = None
    p: float | None = None
    targets: int = 0
    raters: int = 0
    k: float | None = None


def undefined_forms(reason: str) -> dict[str, Icc]:
    return {form: Icc(form, None, reason=reason) for form in FORMS}


def six_forms(table: np.ndarray, *, use_pingouin: bool = True) -> dict[str, Icc]:
    """Of a complete table of at least two targets (rows) and two raters (columns)."""
    n, k = table.shape
    table = centred(table)
    by_target, by_rater = table.mean(axis=1, keepdims=True), table.mean(axis=0, keepdims=True)
    ss_targets = sum_of_squares(np.broadcast_to(by_target, table.shape))
    ss_raters = sum_of_squares(np.broadcast_to(by_rater, table.shape))
    ss_error = sum_of_squares(table - by_target - by_rater)
    total = ss_targets + ss_raters + ss_error
    if not total:
        return {form: Icc(form, None, reason=ALL_THE_SAME, targets=n, raters=k, k=k) for form in FORMS}

    df_within, df_error = n * (k - 1), (n - 1) * (k - 1)
    msr, msc, mse = ss_targets / (n - 1), ss_raters / (k - 1), ss_error / df_error
    one_way = _from_f("1", msr, (ss_raters + ss_error) / df_within, n - 1, df_within, k)
    consistency = _from_f("C", msr, mse, n - 1, df_error, k)
    found = {icc.form: icc for icc in (*one_way, *consistency, *_absolute(msr, msc, mse, n, k))}
    forms = {form: replace(found[form], targets=n, raters=k, k=k) for form in FORMS}
    # pingouin finds the error by subtraction, which loses its digits when it is a tiny part of the total.
    if use_pingouin and table.size >= _PINGOUIN_NEEDS and min(ss_targets, ss_error) > 1e-6 * total:
        return _with_pingouin(forms, table)
    return forms


def one_way_forms(target: np.ndarray, values: np.ndarray, raters: int) -> tuple[Icc, Icc]:
    """ICC(1,1) and ICC(1,k) for unequal numbers of ratings, with the adjusted group size k0 (Ebel 1951)."""
    sizes = np.bincount(target)
    n, count = len(sizes), len(values)
    values = centred(values)
    means = (np.bincount(target, values) / sizes)[target]
    k0 = float(count - np.square(sizes).sum() / count) / (n - 1)
    between, within = sum_of_squares(means) / (n - 1), sum_of_squares(values - means) / (count - n)
    single, mean = _from_f("1", between, within, n - 1, count - n, k0)
    if not between and not within:
        single, mean = (Icc(icc.form, None, reason=ALL_THE_SAME) for icc in (single, mean))
    return replace(single, targets=n, raters=raters, k=k0), replace(mean, targets=n, raters=raters, k=k0)


def step_up(single: float, k: float) -> float | None:
    """The reliability of a mean of k ratings (Spearman 1910; Brown 1910); None at or past the formula's pole."""
    return ratio(k * single, 1, (k - 1) * single)


def raters_needed(single: float | None, wanted: float) -> int | None:
    """The fewest raters whose mean reaches `wanted`, by Spearman-Brown; None when no number would."""
    if not 0 < wanted < 1:
        raise ValueError("The wanted ICC must lie between 0 and 1.")
    if single is None or single <= 1e-9:
        return None
    return max(1, math.ceil(wanted * (1 - single) / (single * (1 - wanted)) - 1e-9))


def single_and_mean(single: Icc, k: float, mean_form: str) -> tuple[Icc, Icc]:
    """A single-rating form, and the same stepped up to the mean of k ratings."""
    value = None if single.value is None else step_up(single.value, k)
    if value is None:
        reason = single.reason if single.value is None else NO_TARGET_VARIANCE
        return single, replace(single, form=mean_form, value=None, ci95=None, reason=reason)
    mean = replace(single, form=mean_form, value=value, ci95=None)
    if single.ci95 is None:
        return single, mean
    low, high = (step_up(limit, k) for limit in single.ci95)
    if low is None or high is None:
        return single, replace(mean, reason="The ratings are too few or agree too little to give a lower limit.")
    return single, replace(mean, ci95=(low, high))


def _tested(form: str, between: float, error: float, df1: int, df2: int) -> Icc:
    from scipy.special import fdtrc

    if not error:
        return Icc(form, None, df1=df1, df2=df2)
    return Icc(form, None, f=between / error, df1=df1, df2=df2, p=float(fdtrc(df1, df2, between / error)))


def _from_f(kind: str, between: float, error: float, df1: int, df2: int, k: float) -> tuple[Icc, Icc]:
    """The one-way and consistency forms, which are functions of F alone."""
    from scipy.special import fdtri

    single = _tested(f"ICC({kind},1)", between, error, df1, df2)
    single = replace(single, value=ratio(between - error, between, (k - 1) * error))
    if single.value is None:
        single = replace(single, reason="Each rater gave one rating throughout, so there is no order to agree on.")
    elif not single.f:
        single = replace(single, reason=NO_INTERVAL if error else NO_ERROR)
    else:
        low, high = single.f / float(fdtri(df1, df2, 1 - TAIL)), single.f * float(fdtri(df2, df1, 1 - TAIL))
        single = replace(single, ci95=((low - 1) / (low + k - 1), (high - 1) / (high + k - 1)))
    return single_and_mean(single, k, f"ICC({kind},k)")


def _absolute(msr: float, msc: float, mse: float, n: int, k: int) -> tuple[Icc, Icc]:
    single = _tested("ICC(A,1)", msr, mse, n - 1, (n - 1) * (k - 1))
    value = ratio(msr - mse, msr, (k - 1 - k / n) * mse, k * msc / n)
    if value is None:
        single = replace(single, reason=NO_TARGET_VARIANCE)
    elif not msc and not mse:
        single = replace(single, value=1.0, reason=NO_ERROR)
    elif (ci95 := _absolute_interval(value, msr, msc, mse, n, k)) is None:
        single = replace(single, value=value, reason=NO_INTERVAL)
    else:
        reason = "" if mse else "The raters differ by a constant and nothing else, so F is infinite."
        single = replace(single, value=value, ci95=ci95, reason=reason)
    return single_and_mean(single, k, "ICC(A,k)")


def _absolute_interval(value: float, msr: float, msc: float, mse: float, n: int, k: int) -> tuple[float, float] | None:
    """With Satterthwaite's degrees of freedom, which fall to nothing as the targets' means come together."""
    from scipy.special import fdtri

    if not msr:
        return None
    raters, error = k * value * msc, (n * (1 + (k - 1) * value) - k * value) * mse
    df = (raters + error) ** 2 / (raters**2 / (k - 1) + error**2 / ((n - 1) * (k - 1)))
    down, up = float(fdtri(n - 1, df, 1 - TAIL)), float(fdtri(df, n - 1, 1 - TAIL))
    rest = k * msc + (k * n - k - n) * mse
    low, high = n * (msr - down * mse) / (down * rest + n * msr), n * (up * msr - mse) / (rest + n * up * msr)
    return (low, high) if math.isfinite(low) and low < value < high else None


def _with_pingouin(forms: dict[str, Icc], table: np.ndarray) -> dict[str, Icc]:
    """Take pingouin's figure for each one that exists."""
    import pandas as pd
    import pingouin

    target, rater = np.indices(table.shape)
    frame = pd.DataFrame({"target": target.ravel(), "rater": rater.ravel(), "rating": table.ravel()})
    with _PINGOUIN, np.errstate(all="ignore"):
        options = dict(pingouin.options)
        pingouin.options.update({"round": None, "round.column.CI95": None})
        try:
            rows = pingouin.intraclass_corr(frame, "target", "rater", "rating").set_index("Type").to_dict("index")
        finally:
            pingouin.options.update(options)
    return {
        form: replace(
            icc,
            value=None if icc.value is None else float(rows[form]["ICC"]),
            ci95=None if icc.ci95 is None else (float(rows[form]["CI95"][0]), float(rows[form]["CI95"][1])),
            f=float(rows[form]["F"]),
            p=float(rows[form]["pval"]),
        )
        for form, icc in forms.items()
    }
