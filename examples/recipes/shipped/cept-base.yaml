# The first step of the shipped `base`; cept-base-finish.yaml is the second.
model: FacebookAI/roberta-base
model_revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
template: one_pass_short
attention_dropout: 0.0

# One epoch that holds MELD three times and each GoEmotions comment once.
corpus: meld
repeats: 3
corpora: {goemotions: 1}
plain_text_share: 0.15
num_train_epochs: 1

learning_rate: 5.0e-4
batch_tokens: 640
contrastive_weight: 0.1
live_share: 0.25

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
save_strategy: steps
save_steps: 50
half_weights: true
output_dir: runs/cept-base
