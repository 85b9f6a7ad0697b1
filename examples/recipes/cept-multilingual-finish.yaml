# The second step of the shipped `multilingual`, after cept-multilingual.yaml. Without MELD's shouting and the short
# outbursts of `languages`, which the first step of the shipped weights did not have, an exclamation reads as joy.
model: runs/cept-multilingual
frozen_layers: 8

corpora: {languages: 2, meld: 0.2, written: 0.15}
validation_corpora: [languages]
max_neutral_ratio: 4
plain_text_share: 0.05
num_train_epochs: 1
seed: 43

learning_rate: 3.0e-4
batch_tokens: 384
contrastive_weight: 0.1
live_share: 0.25
fit_neutral_bias: true

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-multilingual-finish
