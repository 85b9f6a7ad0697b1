# The first step of the shipped `multilingual`. Most of what it knows of feelings it learns in English.
model: FacebookAI/xlm-roberta-large
model_revision: c23d21b0620b635a76227c604d44e43a9f0ee389
template: one_pass_short
attention_dropout: 0.0
frozen_layers: 8

corpora: {languages: 2, written: 0.6, real: 0.25, meld: 0.1}
validation_corpora: [languages]
max_neutral_ratio: 6
plain_text_share: 0.05
num_train_epochs: 1

learning_rate: 4.0e-4
batch_tokens: 512
contrastive_weight: 0.1
live_share: 0.25
fit_neutral_bias: true

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
load_best_model_at_end: false
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-multilingual
