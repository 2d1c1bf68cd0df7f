"""Selection for prediction: greedy forward selection of terms for a ridge regression.

| Module | Interface |
|---|---|
| `selection` | `select_predictive_features`, the entry point |
| `terms` | The functions of one or two columns that a model may contain |
| `candidates` | The screened columns, their prior, and the terms that each step tests |
| `model` | The ridge regression on the selected terms, and its score tests |
| `discriminant` | A second criterion, for three or more classes |
"""
