# DailyDialog on two cores. Its licence is non-commercial, so the result is not shipped. Not yet run to its end.
model: FacebookAI/roberta-base
template: one_pass_short
attention_dropout: 0.0
corpus: dailydialog
num_train_epochs: 1
learning_rate: 5.0e-4
batch_tokens: 640
eval_strategy: steps
eval_steps: 600
save_strategy: steps
save_steps: 600
output_dir: runs/cept-dailydialog
