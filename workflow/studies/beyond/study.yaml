# Sieve's own evidence. It needs the `peers` extra and R: see docs/study.md.
title: Beyond the papers

methods:
  Sieve: {selector: featscreen.selectors.sieve.Sieve, settings: {fdr: 0.05, max_set_size: 1}, role: ours}
  # The defaults. "Sieve" reports single features, as in the papers' studies.
  Sieve sets: {selector: featscreen.selectors.sieve.Sieve, settings: {fdr: 0.05}, role: ours}
  Sieve sets (informed): {selector: featscreen.selectors.sieve.Sieve, settings: {fdr: 0.05}, role: ours, informed: true}
  susieR: {selector: featscreen.selectors.external.susie.SusieR, settings: {fdr: 0.05}, environment: susie.yaml}
  hidimstat D0CRT: {selector: featscreen.selectors.external.d0crt.HidimstatD0CRT, settings: {fdr: 0.05}, environment: peers.yaml}
  knockpy: {selector: featscreen.selectors.external.knockoff_filter.Knockpy, settings: {fdr: 0.05}, environment: peers.yaml}
  HSIC Lasso: {selector: featscreen.selectors.external.hsic_lasso.PyHSICLasso, environment: peers.yaml}
  lassonet: {selector: featscreen.selectors.external.lassonet_path.LassonetPath, environment: peers.yaml}
  F-test: {selector: featscreen.selectors.marginal_test.MarginalTest, settings: {fdr: 0.05}, role: baseline}
  F-test (informed): {selector: featscreen.selectors.marginal_test.MarginalTest, settings: {fdr: 0.05}, role: baseline, informed: true}
  F-test given Z: {selector: featscreen.selectors.csis.CSIS, settings: {fdr: 0.05}, role: baseline}
  ExtraTrees: {selector: featscreen.selectors.extra_trees.ExtraTrees, role: baseline}
  ExtraTrees (stock): {selector: sklearn.ensemble.ExtraTreesRegressor, role: baseline}
  Sieve forecast: {forecaster: featscreen.evaluation.rolling_forecast.measure_rolling_forecast, role: ours}
  # Without `fdr`, Sieve gets the experiment's k, and selects for prediction.
  Sieve k: {selector: featscreen.selectors.sieve.Sieve, role: ours}
  mRMR: {selector: featscreen.selectors.mrmr.MRMR}
  RFE: {selector: featscreen.selectors.rfe.RidgeRFE}
  Elastic net: {selector: featscreen.selectors.elastic_net_path.ElasticNetPath, refits_per_k: true}
  Lasso: {selector: featscreen.selectors.lasso.Lasso}
  glmnet: {selector: featscreen.selectors.external.glmnet.GlmnetCox, refits_per_k: true, environment: glmnet.yaml}

experiments:
  scenario-1: &scenario
    design: featscreen.data.simulations.dcfs.scenario_1
    settings: {p: 1000}
    cells: [{settings: {n: 200}}, {settings: {n: 300}}, {settings: {n: 500}}]
    smoke: {n: 80, p: 60}
    methods: [Sieve]
    measures: [recovery]
    replicates: {standard: 200, paper: 500}

  scenario-2:
    <<: *scenario
    design: featscreen.data.simulations.dcfs.scenario_2

  scenario-3: &scenario-3
    <<: *scenario
    design: featscreen.data.simulations.dcfs.scenario_3

  signal: &grid
    <<: *scenario
    design: featscreen.data.simulations.calibration.named
    settings: {}
    cells: [{}]
    cross:
      strain:
        - plain
        - chain 0.9
        - blocks 0.8
        - common factor
        - confounded
        - confounded by a curve
        - confounded by sites
        - skewed
        - skewed chain
        - heavy tails
        - shared scale
        - outliers
        - spread by given
        - spread by feature
        - spread by mean
        - censored
        - genotypes
        - sparse binary
        - two classes
        - rare class
        - rare class, sparse binary
        - four classes
        - 50 rows
        - 50 rows, two classes
        - 50 true
        - 50 true, common factor
        - 40 faint, chain 0.8
        - memory 0.5
        - memory 0.9
        - memory 0.9, two classes

  no-signal:
    <<: *grid
    settings: {signal: false}

  peers: &peers
    <<: *scenario-3
    cells: [{settings: {n: 200}}]
    methods: [Sieve, hidimstat D0CRT, knockpy, HSIC Lasso, lassonet, F-test, F-test given Z, ExtraTrees, ExtraTrees (stock)]
    k: truth
    replicates: {standard: 20, paper: 100}

  dense: &dense
    <<: *peers
    design: featscreen.data.simulations.calibration.dense_linear
    settings: {p: 500, active: 50}
    cells:
      - {settings: {n: 500, amplitude: 4.5}}
      - {settings: {n: 1000, amplitude: 3.5}}
      - {settings: {n: 300, amplitude: 7}}
    methods: [Sieve, hidimstat D0CRT, knockpy, F-test]

  speed:
    <<: *peers
    cells: [{settings: {n: 500}}]
    methods: [Sieve, ExtraTrees, ExtraTrees (stock)]
    replicates: {standard: 10, paper: 20}

  genes:
    design: featscreen.data.real.split_rows
    settings: {validation: 0.2, test: 0.2}
    cells: [{data: [colon]}, {data: [leukemia]}, {data: [prostate]}, {data: [cll_sub]}]
    smoke: {columns: 40}
    methods: [Sieve, F-test]
    k: 20
    measures: [accuracy:logistic, accuracy:svm, accuracy:neighbours]
    replicates: {standard: 50, paper: 100}

  signal-sets: &grid-sets
    <<: *grid
    methods: [Sieve sets]

  no-signal-sets:
    <<: *grid-sets
    settings: {signal: false}

  planted-linear: &planted
    design: featscreen.data.simulations.planted.plant_effects
    settings: {rows: 600, columns: 2000, effects: linear}
    cells:
      - {data: [n3finemapping]}
      - {data: [mice]}
      - {data: [prostate]}
      - {data: [tox]}
      - {data: [colon]}
      - {data: [dlbcl]}
      - {data: [labor]}
      - {data: [covid]}
      - {data: [yale]}
      - {data: [fred_md]}
    smoke: {rows: 80, columns: 40}
    methods: [Sieve sets, Sieve, susieR]
    k: truth
    measures: [recovery]
    replicates: {standard: 200, paper: 500}

  planted-mixed:
    <<: *planted
    settings: {rows: 600, columns: 2000, effects: mixed}

  planted-binary:
    <<: *planted
    settings: {rows: 600, columns: 2000, target: binary}
    cross: {effects: [linear, mixed]}
    methods: [Sieve sets, Sieve]

  # susieR's L is the larger of 10 and the number of effects. Sieve ignores method settings.
  effect-count:
    <<: *planted
    settings: {rows: 600, columns: 2000}
    cells:
      - {name: n3finemapping effect_count=1, data: [n3finemapping], settings: {effect_count: 1}}
      - {name: n3finemapping effect_count=10, data: [n3finemapping], settings: {effect_count: 10}}
      - {name: n3finemapping effect_count=20, data: [n3finemapping], settings: {effect_count: 20}, method_settings: {max_effects: 20}}
      - {name: tox effect_count=1, data: [tox], settings: {effect_count: 1}}
      - {name: tox effect_count=10, data: [tox], settings: {effect_count: 10}}
      - {name: tox effect_count=20, data: [tox], settings: {effect_count: 20}, method_settings: {max_effects: 20}}
      - {name: yale effect_count=1, data: [yale], settings: {effect_count: 1}}
      - {name: yale effect_count=10, data: [yale], settings: {effect_count: 10}}
      - {name: yale effect_count=20, data: [yale], settings: {effect_count: 20}, method_settings: {max_effects: 20}}
    cross: {effects: [linear, mixed]}
    replicates: {standard: 50, paper: 200}

  dense-chain:
    design: featscreen.data.simulations.calibration.stressed
    settings: {n: 1000, p: 200, active: 50, strength: 0.3, effects: linear, dependence: chain, rho: 0.8}
    cells: [{name: continuous}, {name: binary, settings: {shares: [0.5, 0.5]}}]
    smoke: {n: 80, p: 60}
    methods: [Sieve sets, Sieve]
    k: truth
    measures: [recovery]
    replicates: {standard: 200, paper: 500}

  # In these two, replicates differ only in the column order and the methods' random seeds.
  real-labels:
    design: featscreen.data.real.keep_rows
    cells:
      - {data: [colon]}
      - {data: [leukemia]}
      - {data: [prostate]}
      - {data: [tox]}
      - {data: [yale]}
      - {name: covid, data: [covid, covid_severity]}
      - {data: [pickrell]}
    smoke: {columns: 40}
    methods: [Sieve sets]
    measures: [sets]
    replicates: {standard: 10, paper: 20}

  fine-mapping:
    design: featscreen.data.real.keep_rows
    # The causal variants are the nonzero entries of the data set's `true_coef`.
    cells:
      - {name: trait 1, data: [n3finemapping], settings: {response_index: 0, truth: [402, 652, 772]}}
      - {name: trait 2, data: [n3finemapping], settings: {response_index: 1, truth: [473, 613, 794]}}
    smoke: {columns: 40}
    methods: [Sieve sets, susieR]
    k: truth
    measures: [recovery]
    replicates: {standard: 10, paper: 20}

  # From here on, `costly` only keeps the smoke and quick scales small.
  dependent-rows: &dependent-rows
    design: featscreen.data.simulations.dependent_rows.draw_clusters
    cells:
      - {name: 40 groups of 5}
      - {name: 8 groups of 25, settings: {group_count: 8, group_size: 25}, costly: true}
      - {name: unequal groups, settings: {unequal_sizes: true}, costly: true}
      - {name: "40 groups of 5, binary", settings: {target: binary}, costly: true}
      - name: 40 groups of 5, group-level class
        design: &group-level featscreen.data.simulations.dependent_rows.draw_group_level_target
        costly: true
      - {name: "40 groups of 5, group-level value", design: *group-level, settings: {target: continuous}, costly: true}
      - name: 8 groups of 25, group-level class
        design: *group-level
        settings: {group_count: 8, group_size: 25, active: 1, shift: 2.5}
        costly: true
      - {name: siblings, design: featscreen.data.simulations.dependent_rows.draw_siblings, costly: true}
      - {name: AR 0.9, design: &series featscreen.data.simulations.dependent_rows.draw_series, costly: true}
      - {name: AR 0.5, design: *series, settings: {autocorrelation: 0.5}, costly: true}
      - {name: "AR 0.9, missing periods", design: *series, settings: {missing_period_count: 20}, costly: true}
      - {name: "AR 0.9, binary", design: *series, settings: {target: binary}, costly: true}
      - {name: sorted by target, design: &sorted featscreen.data.simulations.dependent_rows.draw_sorted_rows, costly: true}
      - {name: sorted by class, design: *sorted, settings: {target: binary}, costly: true}
    smoke: {p: 30}
    methods: [Sieve sets, Sieve sets (informed), F-test, F-test (informed)]
    measures: [recovery]
    replicates: {standard: 200, paper: 500}

  dependent-rows-null:
    <<: *dependent-rows
    settings: {signal: false}

  integer-targets: &integer-targets
    <<: *dependent-rows
    design: featscreen.data.simulations.integer_targets.draw_ratings
    cells:
      - {name: ratings 1-5}
      - {name: ratings 1-10, settings: {level_count: 10}, costly: true}
      - {name: Poisson counts, design: featscreen.data.simulations.integer_targets.draw_counts, costly: true}
      - {name: 15 numbered classes, design: featscreen.data.simulations.integer_targets.draw_numbered_classes, costly: true}

  integer-targets-null:
    <<: *integer-targets
    settings: {signal: false}

  missing-values: &missing-values
    <<: *dependent-rows
    design: featscreen.data.simulations.missing_values.draw_informative_missingness
    cells:
      - {name: "all columns, 5% and 30% by class"}
      - {name: "null columns, 5% and 40% by class", settings: {affected: "null", rates: [0.05, 0.4]}, costly: true}
      - {name: "all columns, 5% to 40% by rank", settings: {target: continuous, strength: 0.4, rates: [0.05, 0.4]}, costly: true}
      - {name: "all columns, 17.5% in both classes", settings: {rates: [0.175, 0.175]}, costly: true}
    methods: [Sieve sets, F-test]

  missing-values-null:
    <<: *missing-values
    settings: {signal: false}

  missing-confounder: &missing-confounder
    <<: *dependent-rows
    design: featscreen.data.simulations.missing_values.draw_missing_confounder
    cells: [{name: 20% missing}]
    methods: [Sieve sets, F-test given Z]

  missing-confounder-null:
    <<: *missing-confounder
    settings: {signal: false}

  censored-times: &censored-times
    <<: *dependent-rows
    design: featscreen.data.simulations.survival.draw_censored_times
    settings: &censored-shape {p: 100, active: 3}
    cells:
      - {name: "10 tied times, confounded", settings: {time_count: 10, dependence: given}}
      - {name: "70% censored, chain 0.7", settings: {censored_fraction: 0.7, dependence: chain}, costly: true}
      - {name: "log-normal, 30 tied times", settings: {distribution: lognormal, time_count: 30}, costly: true}
    methods: [Sieve sets]

  censored-times-null:
    <<: *censored-times
    settings: {<<: *censored-shape, signal: false}

  real-groups-null:
    <<: *dependent-rows
    design: featscreen.data.simulations.dependent_rows.draw_null_group_trait
    cells:
      - {name: "mice, family effect", data: [mice], settings: {rows: 300, columns: 1000}}
      - {name: "Wu cells, donor-level class", data: [wu], settings: {columns: 1000, target: binary}, costly: true}
    smoke: {rows: 80, columns: 40}

  # The forecaster is deterministic, so all replicates are equal.
  rolling-forecast:
    design: featscreen.data.macro.build_rolling_sample
    cells:
      - {name: "Inflation, h=1", data: &fred [fred_md], settings: {target: CPIAUCSL, horizon: 1}}
      - {name: "Inflation, h=6", data: *fred, settings: {target: CPIAUCSL, horizon: 6}, costly: true}
      - {name: "Inflation, h=12", data: *fred, settings: {target: CPIAUCSL, horizon: 12}, costly: true}
      - {name: "Production, h=1", data: *fred, settings: {target: INDPRO, horizon: 1}, costly: true}
      - {name: "Production, h=6", data: *fred, settings: {target: INDPRO, horizon: 6}, costly: true}
      - {name: "Production, h=12", data: *fred, settings: {target: INDPRO, horizon: 12}, costly: true}
      - {name: "Employment, h=1", data: *fred, settings: {target: PAYEMS, horizon: 1}, costly: true}
      - {name: "Employment, h=6", data: *fred, settings: {target: PAYEMS, horizon: 6}, costly: true}
      - {name: "Employment, h=12", data: *fred, settings: {target: PAYEMS, horizon: 12}, costly: true}
    smoke: {start: 1985-07, test_start: 1989-01, test_end: 1989-12, series: 10}
    methods: [Sieve forecast]
    measures: []
    replicates: {standard: 10, paper: 10}

  predict-classes:
    design: featscreen.data.real.split_rows
    settings: {validation: 0.2, test: 0.2}
    cells:
      - {data: [colon]}
      - {data: [leukemia], costly: true}
      - {data: [prostate], costly: true}
      - {data: [tox], costly: true}
      - {data: [yale], costly: true}
      - {data: [orl], costly: true}
      - {data: [ar], costly: true}
      - {data: [lung], costly: true}
      - {data: [pcmac], costly: true}
    smoke: {columns: 60}
    methods: [Sieve k, F-test, mRMR, RFE, Elastic net]
    k: &prediction-sizes [10, 20, 50]
    measures: [error_rate:logistic]
    replicates: {standard: 50, paper: 100}

  predict-survival:
    design: featscreen.data.real.split_labelled_rows
    settings: {validation: 0.15, test: 0.3}
    cells: [{name: dlbcl, data: [dlbcl, dlbcl_survival]}]
    smoke: {columns: 60}
    methods: [Sieve k, glmnet]
    k: *prediction-sizes
    measures: [prediction:cox]
    replicates: {standard: 50, paper: 100}

  # Replicates differ only in the column order and the methods' random seeds.
  predict-cohort:
    design: featscreen.data.real.hold_out_cohort
    cells: [{name: labor, data: [labor, labor_days, labor_validation, labor_validation_days]}]
    smoke: {columns: 60}
    methods: [Sieve k, Lasso]
    k: *prediction-sizes
    measures: [prediction:ridge]
    replicates: {standard: 10, paper: 20}
