# The starting point of the ablations in docs/accuracy.md: one epoch of MELD alone.
model: FacebookAI/roberta-base
template: one_pass_short
attention_dropout: 0.0
corpus: meld
num_train_epochs: 1
learning_rate: 5.0e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.0

eval_strategy: "no"
save_strategy: "no"
output_dir: runs/cept-ablation
