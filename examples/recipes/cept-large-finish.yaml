# The second step of the shipped `large`, after cept-large.yaml. The shipped weights took 0.1.0's `large` as the first step:
#   mkdir -p runs/cept-large && git archive 37182bf:cept_hf/checkpoints/large | tar -x -C runs/cept-large
model: runs/cept-large
verbatim: false
frozen_layers: 6

corpora: {meld: 1, written: 1, real: 1}
max_neutral_ratio: 5
plain_text_share: 0.12
num_train_epochs: 1

learning_rate: 4.0e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.25
fit_neutral_bias: true

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-large-finish
