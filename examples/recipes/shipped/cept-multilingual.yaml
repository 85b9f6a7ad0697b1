# The shipped `multilingual`. Most of what it knows of feelings it learns in English.
model: FacebookAI/xlm-roberta-large
model_revision: c23d21b0620b635a76227c604d44e43a9f0ee389
template: one_pass_short
attention_dropout: 0.0
frozen_layers: 6

corpora: {languages: 3, written: 0.7, real: 0.25, tweets: 1.5, meld: 0.3}
validation_corpora: [languages, tweets]
max_neutral_ratio: 6
plain_text_share: 0.08
live_share: 0.3
num_train_epochs: 1

learning_rate: 5.0e-4
batch_tokens: 640
contrastive_weight: 0.1
int8_base: true
compile_layers: true
fit_class_bias: true
fit_neutral_bias: true

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
save_strategy: steps
save_steps: 20
half_weights: true
output_dir: runs/cept-multilingual
