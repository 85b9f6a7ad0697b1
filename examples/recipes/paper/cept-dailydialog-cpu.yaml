# DailyDialog, cut to fit two cores. Its licence is non-commercial, so the result is not shipped.
model: base
corpus: dailydialog
sample: 5500
skip_uniform: true  # half of the dialogues are all neutral, and the metric leaves neutral out
num_train_epochs: 1

learning_rate: 4.0e-4
batch_tokens: 640
live_share: 0.0

eval_strategy: "no"
save_strategy: steps
save_steps: 50
output_dir: runs/cept-dailydialog
