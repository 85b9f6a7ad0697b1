# The second step of the shipped `small`, after cept-small.yaml: our own corpora, in shorter and so faster windows.
model: runs/cept-small
max_length: 256

corpora: {real: 1, written: 1.5, meld: 0.2}
validation_corpora: [real, written, meld]
max_neutral_ratio: 5
plain_text_share: 0.1
num_train_epochs: 1
seed: 43

learning_rate: 1.0e-4
batch_tokens: 1024
contrastive_weight: 0.1
live_share: 0.25
fit_neutral_bias: true

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 500
half_weights: true
output_dir: runs/cept-small-finish
