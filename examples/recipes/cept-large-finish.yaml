# The second step of the shipped `large`: after cept-large.yaml, one epoch of MELD alone.
model: runs/cept-large
corpus: meld
data_names: [meld, goemotions]
num_train_epochs: 1
learning_rate: 1.5e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.15
seed: 43

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 50
half_weights: true
output_dir: runs/cept-large-finish
