# The shipped `large`.
model: FacebookAI/roberta-large
model_revision: 722cf37b1afa9454edce342e7895e588b6ff1d59
template: one_pass_short
attention_dropout: 0.0
lora_rank: 16

# One epoch with repeats, so that each copy of a conversation has its own chance of being plain text.
# `real` holds the tweets too, which so come three times.
corpora: {meld: 4, written: 1.6, real: 2, tweets: 1}
validation_corpora: [real, written, meld]
max_neutral_ratio: 7
plain_text_share: 0.2
live_share: 0.35
num_train_epochs: 1

learning_rate: 4.0e-4
batch_tokens: 1024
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
output_dir: runs/cept-large
