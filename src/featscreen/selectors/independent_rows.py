"""The base class of the methods whose error control needs independent rows."""

from featscreen.selectors.base import Problem, Selector
from featscreen.selectors.problem_structure import detect_target_structure


class IndependentRowsSelector(Selector):
    """A selector that refuses to claim a false discovery rate for dependent rows.

    Parameters
    ----------
    assume_independent : whether to skip the check, and treat any rows as independent.
    """

    assume_independent: bool = False

    def _check_rows(self, problem: Problem, is_time_ordered: bool = False) -> bool:
        """Return whether the method's tests are valid. If not, and it claims an FDR, raise.

        `is_time_ordered` means that the method has been set to allow for serial correlation.
        """
        if self.assume_independent:
            return True
        advice = "Use Sieve or MarginalTest, which allow for it"
        if problem.groups is not None and problem.groups.max() + 1 < len(problem.groups):
            cause = f"the rows are in {problem.groups.max() + 1} groups"
        elif is_time_ordered:
            return True
        else:
            structure = detect_target_structure(problem)
            if structure.is_independent:
                return True
            cause = f"X and y both show {structure.describe()}"
            if structure.is_serial and hasattr(self, "time_ordered"):
                advice += ", or set time_ordered=True"
        if self.get_fdr_level() is None:
            return False
        raise ValueError(
            f"{type(self).__name__} cannot control the false discovery rate under dependence "
            f"between rows, and {cause}. {advice}. To rank the columns only, set k. To skip this "
            "check, set assume_independent=True."
        )
