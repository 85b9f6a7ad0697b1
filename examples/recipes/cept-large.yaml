# The first step of the shipped `large`; cept-large-finish.yaml is the second.
model: FacebookAI/roberta-large
model_revision: 722cf37b1afa9454edce342e7895e588b6ff1d59
template: one_pass_short
attention_dropout: 0.0

# One epoch that holds MELD twice.
corpus: meld
repeats: 2
plain_text_share: 0.1
num_train_epochs: 1

learning_rate: 3.0e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.2

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 50
half_weights: true
output_dir: runs/cept-large
