"""Sieve's algorithm: Bayesian variable selection over linear, smooth and interaction terms.

| Module | Interface |
|---|---|
| `search` | The driver, which alternates scans of all terms with sampling on a working set |
| `basis`, `store` | `TermBasis`: the functions of one or two columns that a model may contain |
| `families/` | `ResponseFamily`: the likelihood; one module for each kind of response |
| `missing_values` | The terms' values where a column is missing |
| `covariates`, `latent_factors` | Nuisance terms |
| `dependence` | `RowDependence`: unequal variances and correlation between rows |
| `prior` | The prior probability of a set of terms, and of their coefficients |
| `regression` | The posterior mode of one model, and score tests against it |
| `scan`, `interactions` | Score tests of main effects and of pairs: the passes over all of X |
| `backend` | NumPy or a torch device, for the products of all pairs |
| `shortlist`, `working_set` | Which terms the sampler considers, and their arrays |
| `beam_search` | A probable model for the chains to start from |
| `chain`, `moves`, `weighing` | The Markov chain, its compiled transitions, and their proposal |
| `posterior` | The draws of several chains, which run until they agree |
| `credible_sets` | Error control: from posterior draws to disjoint sets at a false discovery rate |
| `effects`, `ranking`, `unsupervised` | Effect curves, scores and p-values; scores without y |
"""
