# docs/ holds the project's own pages.
destination: .build/site

template:
  bootstrap: 5

reference:
  - title: Learn a network
    contents:
      - pdabc-package
      - pdabc
      - pdabc_methods
      - pdabc_designs
      - network_prior
      - network_files
      - colony_control
  - title: Read and prepare cells
    contents:
      - read_cells
      - cell_inputs
      - cell_channels
      - discretize_cells
  - title: Inspect and check a network
    contents:
      - pdabc_network
      - check_network
      - link_effects
      - score_network
      - differential_network
  - title: Responses to drugs and guides
    contents:
      - condition_effects
      - check_agents
      - fit_dose_response
      - plot_responses
  - title: Predict and plan experiments
    contents:
      - predict.pdabc_fit
      - validate_network
      - rank_treatments
      - identify_targets
      - suggest_experiments
      - plot_predictions
  - title: Draw and export
    contents:
      - plot.pdabc_network
      - plot_effects
      - plot.pdabc_differences
      - plot_arc
      - plot_strength
      - plot_convergence
      - write_network
      - convert_network
  - title: Time courses and cell images
    contents:
      - learn_dynamics
      - predict.pdabc_dynamics
      - plot_dynamics
      - find_regions
      - plot.pdabc_regions
      - group_proteins
      - compare_groupings
  - title: Subnetworks
    contents:
      - shisma
      - shisma_control
      - enrich_subnetworks
      - read_interactions
      - pseudobulk_series
      - shape_words
      - pdabc_subnetworks
      - plot.pdabc_subnetworks
  - title: Benchmark against a known network
    contents:
      - compare_networks
      - evaluate_ranking
      - sachs
      - starts_with("simulate_")

articles:
  - title: Guides
    navbar: ~
    contents:
      - pdabc
      - cohort
      - drug-study
      - perturb-seq
      - time-courses
      - subnetworks
  - title: Benchmarks
    navbar: Benchmarks
    contents:
      - facs-benchmark
      - simulation-benchmark
