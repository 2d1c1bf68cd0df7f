- subject: Sieve
  text: >-
    Its defaults were set on other seeds, but mostly on these same designs. The peers were not tuned
    on them.
- subject: hidimstat D0CRT
  text: >-
    Every column is tested, and Benjamini and Hochberg's rule cuts the p-values. The lasso's penalty
    is tuned once, and not again without each column.
- subject: knockpy
  text: It uses lasso statistics, and its copies are drawn from the columns' true law.
- subject: HSIC Lasso
  text: It uses the exact HSIC, and ranks the first 40 columns to enter by their weights.
- subject: lassonet
  text: The penalty grows by 5% a step, and columns are ranked by the penalty at which they leave.
- subject: ExtraTrees
  text: >-
    The stock forest is scikit-learn's default. The other tries 100 columns a split and keeps 5 rows a
    leaf.
