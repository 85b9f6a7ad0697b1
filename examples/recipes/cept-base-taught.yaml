# The fourth step of the shipped `base`, after cept-base-again.yaml: the known labels, and `large`'s probabilities beside them.
model: runs/cept-base-again
teacher: runs/cept-large-finish

corpora: {meld: 1, written: 0.7, real: 1}
teacher_corpora: {meld: 1, real: 1, real-unlabelled: 1}
max_neutral_ratio: 12
plain_text_share: 0.12
num_train_epochs: 1
seed: 44

learning_rate: 5.0e-4
batch_tokens: 1024
contrastive_weight: 0.1
live_share: 0.25
fit_neutral_bias: true

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-base-taught
