# Add each row's HDBSCAN cluster and its membership strength. The library's own defaults find a single cluster.
hdbscan:
  components: 5
  min_cluster_size: 25
  min_samples: 1
  max_rows: 20000
  # Earlier cases would split the rows by period, so that later rows fit no cluster.
  ignore: ["*_cases_last", "*_cases_earlier", "*_cases_recent", "*_hit_last", "*_hit_earlier"]
