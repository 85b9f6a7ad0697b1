# The shipped `base`, taught by `large`.
model: FacebookAI/roberta-base
model_revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
template: one_pass_short
attention_dropout: 0.0

# One epoch with repeats, so that each copy of a conversation has its own chance of being plain text.
corpora: {meld: 2, tweets: 1}
teacher: large
teacher_corpora: {real: 2, written: 2, tweets: 1, real-unlabelled: 1, goemotions: 1}
teacher_share: 0.5
validation_corpora: [real, written, meld]
max_neutral_ratio: 7
plain_text_share: 0.15
live_share: 0.3
num_train_epochs: 1

learning_rate: 7.0e-4
batch_tokens: 1024
contrastive_weight: 0.1
int8_base: true
compile_layers: true
fit_class_bias: true
fit_neutral_bias: true

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
save_strategy: steps
save_steps: 100
half_weights: true
output_dir: runs/cept-base
