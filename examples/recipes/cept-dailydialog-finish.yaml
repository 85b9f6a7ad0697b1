# After cept-dailydialog.yaml: a second, smaller sample at a lower rate.
model: runs/cept-dailydialog
corpus: dailydialog
sample: 2700
skip_uniform: true
num_train_epochs: 1

learning_rate: 2.0e-4
batch_tokens: 640
live_share: 0.0
seed: 43

eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 50
output_dir: runs/cept-dailydialog-finish
