# Kosko's BAM against its three bounds.
# Add --max-error 0 --success 1 for the exact recall of all pairs that l / (2 log2 l) is about.
capacity:
  model: bam
  rule: hebb
  neurons: [100, 400]
  trials: 20
  update: sync
