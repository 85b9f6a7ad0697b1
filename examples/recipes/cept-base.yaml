# The shipped `base`. It trains on from version 0.1.0's, which saves three passes over MELD. To get that:
#   mkdir -p runs/0.1.0 && git archive 37182bf:cept_hf/checkpoints | tar -x -C runs/0.1.0
model: runs/0.1.0/base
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
output_dir: runs/cept-base
