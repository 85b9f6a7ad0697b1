# The third step of the shipped `base`, after cept-base-finish.yaml: a second pass over what it does worst on.
model: runs/cept-base-finish

corpora: {meld: 0.7, written: 1, real: 0.5}
max_neutral_ratio: 6
plain_text_share: 0.1
num_train_epochs: 1
seed: 43

learning_rate: 5.0e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.25
fit_neutral_bias: true

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-base-again
