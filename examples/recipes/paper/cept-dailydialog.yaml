# The CEPT paper's settings for DailyDialog. Not run to its end here: it needs a GPU.
model: FacebookAI/roberta-large
corpus: dailydialog
lora_rank: 0
layout: per_turn
template: mixed_initialized
speakers_as_letters: false
past_turns: 8  # P
future_turns: 6  # S - 1
contrastive_weight: 0.65
contrastive_reduction: sum
live_share: 0.0
seed: 777
batch_tokens: 0
per_device_train_batch_size: 4
learning_rate: 1.0e-6
warmup_steps: 0
weight_decay: 0.0
num_train_epochs: 4
bf16: false
load_best_model_at_end: true
output_dir: runs/paper-cept-dailydialog
