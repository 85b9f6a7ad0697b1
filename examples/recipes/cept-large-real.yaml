# The fourth step of the shipped `large`, after cept-large-again.yaml: mostly real conversations, in larger batches.
model: runs/cept-large-again
frozen_layers: 8

corpora: {meld: 1, written: 0.3, real: 1}
max_neutral_ratio: 8
plain_text_share: 0.3
num_train_epochs: 1
seed: 44

learning_rate: 3.0e-4
batch_tokens: 1024
contrastive_weight: 0.1
live_share: 0.5
fit_neutral_bias: true

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-large-real
