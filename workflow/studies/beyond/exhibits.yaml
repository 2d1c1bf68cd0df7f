# docs/report.md explains this file.
colours:
  Sieve: magenta
  Sieve sets: wine
  Sieve sets (informed): pink
  Sieve k: magenta
  susieR: orange
  mRMR: blue
  RFE: green
  Elastic net: sand
  Lasso: indigo
  glmnet: orange
  hidimstat D0CRT: blue
  knockpy: sand
  HSIC Lasso: green
  lassonet: indigo
  F-test: slate
  F-test (informed): black
  F-test given Z: sky
  ExtraTrees: brown
  ExtraTrees (stock): olive

tables:
  1:
    kind: results
    caption: Sieve's power and false discovery rate at level 0.05 in DCFS's three scenarios.
    parts:
      - {experiment: scenario-1, title: Scenario 1, show: &rates [tpr, fdp], across: methods}
      - {experiment: scenario-2, title: Scenario 2, show: *rates, across: methods}
      - {experiment: scenario-3, title: Scenario 3, show: *rates, across: methods}
  2:
    kind: results
    caption: >-
      Sieve at level 0.05 on designs that each strain it in one way. Without signal, the FDR is the
      chance of any pick.
    parts:
      - {experiment: signal, title: With signal, show: *rates, across: methods}
      - {experiment: no-signal, title: Without signal, show: [fdp], across: methods}
  3:
    kind: results
    caption: >-
      Sieve beside its peers. TPR and FDR are at level 0.05, for methods that have a threshold.
      Recall is among as many features as are true.
    note: >-
      hidimstat and knockpy are told that the columns are independent normals, which spares them
      an estimate. The given columns are shown to every method but the plain F-test and ExtraTrees.
      At this level the knockoff filter keeps at least 20 columns or none, so it cannot keep
      Scenario 3's six.
    parts:
      - {experiment: peers, title: Scenario 3, show: &all [tpr, fdp, recall, seconds]}
      - {experiment: dense, title: Fifty linear effects among 500 columns, show: *all}
      - {experiment: speed, title: "Scenario 3, with 100 trees", show: [recall, seconds]}
  4:
    kind: results
    caption: Test accuracy with the best 20 genes, over random 60-20-20 splits.
    parts:
      - experiment: genes
        show: &accuracies
          - {metric: accuracy, model: logistic, label: Logistic}
          - {metric: accuracy, model: svm, label: SVM}
          - {metric: accuracy, model: neighbours, label: Neighbours}
  5:
    kind: results
    caption: Credible sets at level 0.05, with four effects planted in each of ten real matrices.
    note: >-
      "Sieve sets" has the default settings, and "Sieve" has max_set_size=1. A set without a true
      feature is a false discovery. In resolution-adjusted power, a set with one counts 1 / size.
      susieR has L = 10 and 95% sets, and its time is R's CPU time in susie. Mixed effects are half
      linear and half nonlinear.
    parts:
      - experiment: planted-linear
        title: Linear effects, continuous response
        show: &sets [set_fdp, set_power, set_recall, set_size, seconds]
      - {experiment: planted-mixed, title: "Mixed effects, continuous response", show: *sets}
      - {experiment: planted-binary, title: Binary response, show: *sets}
  6:
    kind: results
    caption: Credible sets at level 0.05, with 1 to 50 effects.
    note: With 20 effects, susieR has L = 20.
    parts:
      - {experiment: effect-count, title: Effects planted in real matrices, show: *sets}
      - {experiment: dense-chain, title: "Fifty weak effects among 200 features with AR(1) correlation 0.8", show: *sets}
  7:
    kind: results
    caption: Credible sets at level 0.05 on the designs of Table 2.
    parts:
      - {experiment: signal-sets, title: With signal, show: [set_power, set_fdp], across: methods}
      - {experiment: no-signal-sets, title: Without signal, show: [set_fdp], across: methods}
  8:
    kind: results
    caption: Credible sets at level 0.05 for the data sets' own responses.
    note: Replicates differ only in the column order and the methods' random seeds.
    parts:
      - {experiment: real-labels, title: Real labels, show: [set_count, set_size, seconds]}
      - {experiment: fine-mapping, title: "N3finemapping, with three causal variants for each trait", show: *sets}
  9:
    kind: results
    caption: Dependent rows at level 0.05. Without signal, the FDR is the probability of any selection.
    note: >-
      An informed method receives the groups or the time order. The others have their default
      settings, and see only X and y. Rows sorted by the target are independent.
    parts:
      - {experiment: dependent-rows, title: With signal, show: &power-and-fdr [set_power, set_fdp], across: methods}
      - {experiment: dependent-rows-null, title: Without signal, show: [set_fdp], across: methods}
      - {experiment: real-groups-null, title: "Real matrices, without signal", show: [set_fdp], across: methods}
  10:
    kind: results
    caption: Integer targets at level 0.05.
    note: An informed method receives the type of the target. The others infer it.
    parts:
      - {experiment: integer-targets, title: With signal, show: *power-and-fdr, across: methods}
      - {experiment: integer-targets-null, title: Without signal, show: [set_fdp], across: methods}
  11:
    kind: results
    caption: Missing values at level 0.05.
    note: A column is null if only its missingness depends on the target.
    parts:
      - {experiment: missing-values, title: "Missing features, with signal", show: *power-and-fdr, across: methods}
      - {experiment: missing-values-null, title: "Missing features, without signal", show: [set_fdp], across: methods}
      - {experiment: missing-confounder, title: "A missing confounder, with signal", show: *power-and-fdr, across: methods}
      - {experiment: missing-confounder-null, title: "A missing confounder, without signal", show: [set_fdp], across: methods}
  12:
    kind: results
    caption: Rolling forecasts from FRED-MD for each month of 1990 to 2019, h months ahead.
    note: >-
      The series are CPIAUCSL, INDPRO and PAYEMS. A relative MSE below 1 beats that benchmark.
      The p-values are from two-sided
      Diebold-Mariano tests. Replicates are equal, so the brackets show no sampling error. The
      method was developed on other series, and on years before 1990.
    parts:
      - experiment: rolling-forecast
        show:
          - {metric: relative_mse, item: autoregression}
          - {metric: diebold_mariano_p, item: autoregression}
          - {metric: relative_mse, item: factor model}
          - {metric: diebold_mariano_p, item: factor model}
          - {metric: coverage, label: Coverage at 90%}
  13:
    kind: results
    caption: Prediction of held-out rows, as the mean over 10, 20 and 50 features.
    note: Each method selects on the same rows, and the same kind of ridge model is fitted to its features.
    parts:
      - {experiment: predict-classes, title: Nine scikit-feature sets, across: methods, show: &error-rate [{metric: error_rate, model: logistic}]}
      - {experiment: predict-survival, title: Survival in DLBCL, show: &concordance [{metric: concordance, model: cox}]}
      - {experiment: predict-cohort, title: Days to labor in the validation cohort, show: &cohort-error [{metric: rmse, model: ridge}]}
  14:
    kind: results
    caption: Right-censored survival times at level 0.05.
    note: Each design has two covariates, and censoring times that depend on a null feature.
    parts:
      - {experiment: censored-times, title: With signal, show: *power-and-fdr, across: methods}
      - {experiment: censored-times-null, title: Without signal, show: [set_fdp], across: methods}

figures:
  1:
    kind: cells
    experiment: dense
    axis: Design
    show: *rates
    caption: Power and false discovery rate on the dense linear designs. Bars are 95% intervals.
  2:
    kind: cells
    experiment: planted-linear
    axis: Matrix
    show: &set-rates [{metric: set_power, label: Adjusted power}, set_fdp]
    caption: Credible sets with four linear effects planted in real matrices. Bars are 95% intervals.
  3:
    kind: cells
    experiment: planted-mixed
    axis: Matrix
    show: *set-rates
    caption: Credible sets with two linear and two nonlinear effects. Bars are 95% intervals.

claims:
  - &floor
    text: Sieve's power is at least 0.93 in Scenario 1 at n = 200.
    exhibit: table-1
    test: attains
    experiments: [scenario-1]
    cells: [n=200]
    methods: [Sieve]
    show: [tpr]
    level: 0.93
  - {<<: *floor, text: "It is at least 0.94 in Scenario 1 at n = 300.", experiments: [scenario-1], cells: [n=300], level: 0.94}
  - {<<: *floor, text: "It is at least 0.95 in Scenario 1 at n = 500.", experiments: [scenario-1], cells: [n=500], level: 0.95}
  - {<<: *floor, text: "It is at least 0.75 in Scenario 2 at n = 200.", experiments: [scenario-2], cells: [n=200], level: 0.75}
  - {<<: *floor, text: "It is at least 0.90 in Scenario 2 at n = 300.", experiments: [scenario-2], cells: [n=300], level: 0.9}
  - {<<: *floor, text: "It is at least 0.98 in Scenario 2 at n = 500.", experiments: [scenario-2], cells: [n=500], level: 0.98}
  - {<<: *floor, text: "It is at least 0.97 in Scenario 3 at n = 200.", experiments: [scenario-3], cells: [n=200], level: 0.97}
  - {<<: *floor, text: "It is at least 0.99 in Scenario 3 at n = 300.", experiments: [scenario-3], cells: [n=300], level: 0.99}
  - {<<: *floor, text: "It is at least 0.99 in Scenario 3 at n = 500.", experiments: [scenario-3], cells: [n=500], level: 0.99}
  - &control
    text: In no design is its false discovery rate significantly above 0.05.
    exhibit: table-2
    test: controls
    experiments: [scenario-1, scenario-2, scenario-3, signal, no-signal]
    methods: [Sieve]
    show: [fdp]
    level: 0.05
  - <<: *control
    text: Its false discovery rate, averaged over the designs, is at most 0.05.
    test: attains
    pooled: true
  - &ahead
    text: In Scenario 3 at n = 200 it has more power than every peer with a threshold.
    exhibit: table-3
    test: beats
    experiments: [peers]
    methods: [Sieve]
    rivals: [hidimstat D0CRT, knockpy, F-test, F-test given Z]
    show: [tpr]
  - <<: *ahead
    text: It also ranks the true features better than the peers that only rank.
    rivals: [HSIC Lasso, lassonet, ExtraTrees, ExtraTrees (stock)]
    show: [recall]
  - <<: *ahead
    text: With fifty linear effects and at least ten rows for each, it has more power than its peers.
    experiments: [dense]
    cells: [n=500 amplitude=4.5, n=1000 amplitude=3.5]
    rivals: &linear [hidimstat D0CRT, knockpy, F-test]
  - <<: *ahead
    text: It still does with six rows for each.
    experiments: [dense]
    cells: [n=300 amplitude=7]
    rivals: *linear
  - <<: *ahead
    text: With 20 genes it classifies better than the F-test, averaged over three data sets.
    exhibit: table-4
    experiments: [genes]
    cells: [colon, leukemia, prostate]
    rivals: [F-test]
    show: *accuracies
    pooled: true
  - &sets-planted-linear
    text: On the real matrices with four effects, no cell's FDR over sets is significantly above 0.05.
    exhibit: table-5
    test: controls
    experiments: [planted-linear, planted-mixed, planted-binary]
    methods: [Sieve sets]
    show: [set_fdp]
    level: 0.05
  - <<: *sets-planted-linear
    text: On the real matrices with four effects, the mean FDR over sets is at most 0.05.
    test: attains
    pooled: true
  - <<: *sets-planted-linear
    text: On the real matrices with four effects and max_set_size=1, no cell's FDR is significantly above 0.05.
    methods: [Sieve]
  - <<: *sets-planted-linear
    text: On the real matrices with four effects and max_set_size=1, the mean FDR is at most 0.05.
    methods: [Sieve]
    test: attains
    pooled: true
  - &sets-effect-count
    text: With 1, 10 or 20 effects, no cell's FDR over sets is significantly above 0.05.
    exhibit: table-6
    test: controls
    experiments: [effect-count]
    methods: [Sieve sets]
    show: [set_fdp]
    level: 0.05
  - <<: *sets-effect-count
    text: With 1, 10 or 20 effects, the mean FDR over sets is at most 0.05.
    test: attains
    pooled: true
  - <<: *sets-effect-count
    text: With 1, 10 or 20 effects and max_set_size=1, no cell's FDR is significantly above 0.05.
    methods: [Sieve]
  - <<: *sets-effect-count
    text: With 1, 10 or 20 effects and max_set_size=1, the mean FDR is at most 0.05.
    methods: [Sieve]
    test: attains
    pooled: true
  - &sets-dense-chain
    text: With fifty weak, correlated effects, no cell's FDR over sets is significantly above 0.05.
    exhibit: table-6
    test: controls
    experiments: [dense-chain]
    methods: [Sieve sets]
    show: [set_fdp]
    level: 0.05
  - <<: *sets-dense-chain
    text: With fifty weak, correlated effects, the mean FDR over sets is at most 0.05.
    test: attains
    pooled: true
  - <<: *sets-dense-chain
    text: With fifty weak, correlated effects and max_set_size=1, no cell's FDR is significantly above 0.05.
    methods: [Sieve]
  - <<: *sets-dense-chain
    text: With fifty weak, correlated effects and max_set_size=1, the mean FDR is at most 0.05.
    methods: [Sieve]
    test: attains
    pooled: true
  - &sets-signal-sets
    text: On the calibration grid, no cell's FDR over sets is significantly above 0.05.
    exhibit: table-7
    test: controls
    experiments: [signal-sets, no-signal-sets]
    methods: [Sieve sets]
    show: [set_fdp]
    level: 0.05
  - <<: *sets-signal-sets
    text: On the calibration grid, the mean FDR over sets is at most 0.05.
    test: attains
    pooled: true
  - &ratio
    text: With linear effects, Sieve's mean resolution-adjusted power is at least 1.2 times susieR's.
    exhibit: table-5
    test: ratio
    experiments: [planted-linear]
    methods: [Sieve sets]
    rivals: [susieR]
    show: [set_power]
    level: 1.2
    pooled: true
  - <<: *ratio
    text: With mixed effects, it is at least 3 times susieR's.
    experiments: [planted-mixed]
    level: 3
  - <<: *ratio
    text: On the same cells, Sieve is at least twice as fast as susieR.
    experiments: [planted-linear, planted-mixed]
    show: [seconds]
    level: 2
  - <<: *ratio
    text: Sieve's sets cover at least as many of N3finemapping's causal variants as susieR's.
    exhibit: table-8
    experiments: [fine-mapping]
    show: [set_recall]
    level: 1
  - text: With its defaults, Sieve reports at least one set on each of seven real data sets.
    exhibit: table-8
    test: attains
    experiments: [real-labels]
    methods: [Sieve sets]
    show: [set_count]
    level: 1
  - &default-level
    text: With dependent rows and default settings, no cell's FDR is significantly above 0.05.
    exhibit: table-9
    test: controls
    experiments: [dependent-rows, dependent-rows-null]
    methods: [Sieve sets, F-test]
    show: [set_fdp]
    level: 0.05
  - <<: *default-level
    text: The same holds with the groups or the time order known.
    methods: [Sieve sets (informed), F-test (informed)]
  - <<: *default-level
    text: The same holds for null traits of real mouse families and of real cell donors.
    experiments: [real-groups-null]
    methods: &all-four [Sieve sets, Sieve sets (informed), F-test, F-test (informed)]
  - <<: *default-level
    text: With ratings, counts and numbered classes, no cell's FDR is significantly above 0.05.
    exhibit: table-10
    experiments: [integer-targets, integer-targets-null]
    methods: *all-four
  - <<: *default-level
    text: With informative missingness, no cell's FDR is significantly above 0.05.
    exhibit: table-11
    experiments: [missing-values, missing-values-null]
  - <<: *default-level
    text: With a partly missing confounder, no cell's FDR is significantly above 0.05.
    exhibit: table-11
    experiments: [missing-confounder, missing-confounder-null]
    methods: [Sieve sets, F-test given Z]
  - <<: *default-level
    text: With censored survival times, no cell's FDR is significantly above 0.05.
    exhibit: table-14
    experiments: [censored-times, censored-times-null]
    methods: [Sieve sets]
  - &sieve-power
    text: In each design with dependent rows, Sieve has at least 90% of its informed power.
    exhibit: table-9
    test: ratio
    experiments: [dependent-rows]
    methods: [Sieve sets]
    rivals: [Sieve sets (informed)]
    show: [set_power]
    level: 0.9
  - &f-test-power
    <<: *sieve-power
    text: In each design with dependent rows, the F-test has at least 90% of its informed power.
    methods: [F-test]
    rivals: [F-test (informed)]
  - <<: *sieve-power
    text: For each integer target, Sieve has at least 90% of its informed power.
    exhibit: table-10
    experiments: [integer-targets]
  - <<: *f-test-power
    text: For each integer target, the F-test has at least 90% of its informed power.
    exhibit: table-10
    experiments: [integer-targets]
  - &forecast
    text: Over the nine forecasts of 1990 to 2019, the mean MSE relative to the autoregression is below 1.
    exhibit: table-12
    test: attains
    experiments: [rolling-forecast]
    methods: [Sieve forecast]
    show: [{metric: relative_mse, item: autoregression}]
    level: 1
    pooled: true
  - <<: *forecast
    text: The mean MSE relative to the factor model is also below 1.
    show: [{metric: relative_mse, item: factor model}]
  - <<: *forecast
    text: Each forecast's 90% intervals cover at least 85% of the actual values.
    show: [coverage]
    level: 0.85
    pooled: false
  - &prediction
    text: Over nine data sets, Sieve's features give at least 40% fewer errors than the F-test's.
    exhibit: table-13
    test: ratio
    level: 1.667
    experiments: [predict-classes]
    methods: [Sieve k]
    rivals: [F-test]
    show: *error-rate
    pooled: true
  - <<: *prediction
    text: Over nine data sets, Sieve's features give fewer errors than those of mRMR, RFE and the elastic net.
    test: beats
    level: null
    rivals: [mRMR, RFE, Elastic net]
  - <<: *prediction
    text: On the small two-class sets, Sieve's features give no more errors than the F-test's.
    level: 1
    cells: [colon, leukemia, prostate]
  - <<: *prediction
    text: On DLBCL, Sieve's genes have at least the concordance of as many from glmnet's Cox elastic net.
    level: 1
    experiments: [predict-survival]
    rivals: [glmnet]
    show: *concordance
  - <<: *prediction
    text: On Labor's validation cohort, Sieve's proteins have at most the error of the lasso's.
    level: 1
    experiments: [predict-cohort]
    rivals: [Lasso]
    show: *cohort-error
