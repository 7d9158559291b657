# The smallest study that still runs every rule.
abilities: [-1]
design: {length: 5}
generator: {items: 80}
pool_counts: {learn: 2, validation: 1, fresh: 2}
learning_range: {items: [60, 100], length: [4, 6], max_exposure: [0.18, 0.25], rasch: false}
calibration: {examinees: 300, precise_examinees: 3000}
search:
  paper: {searches: 1, iterations: 1}
  relative: {searches: 1, iterations: 1}
controls:
  {pools: [test1], examinees: 500, tighter_caps: [], accelerations: [], strata: [], overlaps: [], compared_at: [0.18]}
report: {examinees: 500, other_items: [120], other_lengths: [8], other_caps: [0.3]}
