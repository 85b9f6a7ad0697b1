# The second step of the shipped `base`, after cept-base.yaml. The shipped weights took 0.1.0's `base` as the first step:
#   mkdir -p runs/cept-base && git archive 37182bf:cept_hf/checkpoints/base | tar -x -C runs/cept-base
model: runs/cept-base
verbatim: false

corpora: {meld: 1, written: 1, real: 1}
max_neutral_ratio: 8
plain_text_share: 0.12
num_train_epochs: 1

learning_rate: 5.0e-4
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
output_dir: runs/cept-base-finish
