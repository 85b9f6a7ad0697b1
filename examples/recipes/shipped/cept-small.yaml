# The shipped `small`, taught by `large`. docs/training.md says how to use your own teacher and text.
model: sentence-transformers/all-MiniLM-L6-v2
model_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
lora_rank: 0  # this base model has no masked-LM head, so one must be trained and stored
template: one_pass_short
attention_dropout: 0.0

corpora: {meld: 0.5}
teacher: large
teacher_corpora: {real: 1, written: 1, tweets: 1, real-unlabelled: 1, goemotions: 1}
teacher_share: 0.7
validation_corpora: [real, written, meld]
max_neutral_ratio: 8
plain_text_share: 0.1
live_share: 0.25
num_train_epochs: 5

learning_rate: 2.0e-4
batch_tokens: 1024
contrastive_weight: 0.1
compile_layers: true
fit_neutral_bias: true

# The learning rate ends at 0, so the last step is the one kept.
eval_strategy: "no"
save_strategy: steps
save_steps: 500
half_weights: true
output_dir: runs/cept-small
