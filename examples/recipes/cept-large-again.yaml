# The third step of the shipped `large`, after cept-large-finish.yaml: more calm conversations, plain text and live mode.
model: runs/cept-large-finish
frozen_layers: 6

corpora: {meld: 1.5, written: 0.5, real: 1}
max_neutral_ratio: 12
plain_text_share: 0.25
num_train_epochs: 1
seed: 43

learning_rate: 3.0e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.5
fit_neutral_bias: true

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-large-again
