# The second step of the shipped `base`: after cept-base.yaml, an epoch of MELD and the everyday conversations.
model: runs/cept-base
corpus: meld
extra_file: examples/data/everyday.jsonl
extra_file_repeats: 4
plain_text_share: 0.15
data_names: [meld, goemotions]
num_train_epochs: 1

learning_rate: 2.5e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.25
seed: 43

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 50
half_weights: true
output_dir: runs/cept-base-finish
