# The last step of the shipped `large`, after cept-large-real.yaml, which leaves it taking more sarcasm at its word.
# sarcasm.jsonl is model-written and model-labelled: praise of bad news, beside the same words meant or said in passing.
model: runs/cept-large-real
frozen_layers: 12

corpora: {examples/recipes/sarcasm.jsonl: 3, written: 0.06, meld: 0.06, real: 0.04}
plain_text_share: 0.3
num_train_epochs: 1
seed: 45

learning_rate: 1.0e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.5
fit_neutral_bias: true

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: "no"
half_weights: true
output_dir: runs/cept-large-sarcasm
